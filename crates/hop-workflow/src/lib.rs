//! Hop's workflows and their actions.
