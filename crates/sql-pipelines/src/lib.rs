//! Declarative SQL pipelines: their graph, and what a refresh must do.
