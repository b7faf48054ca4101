//! A call's arguments, as a function's binder gets them.

use std::ops::RangeInclusive;

use penstock_core::{Error, Result};

use crate::{Column, Expr, Settings, Type, Value, coerce};

/// Resolves a lambda once its function knows the types of the parameters.
pub trait LambdaBinder {
    /// Gives an [`Expr::lambda`] for argument `index`.
    fn bind(&mut self, index: usize, parameters: &[Type]) -> Result<Expr>;
}

pub struct Argument {
    /// A null for a lambda.
    pub expr: Expr,
    /// As in `name => value`, in lower case.
    pub name: Option<String>,
    /// What a column of it would be called, if it is a column, a field or has an alias.
    pub label: Option<String>,
    /// For a lambda, how many parameters it declares.
    pub lambda_parameters: Option<usize>,
}

impl From<Expr> for Argument {
    fn from(expr: Expr) -> Self {
        Self { expr, name: None, label: None, lambda_parameters: None }
    }
}

pub struct Arguments<'a> {
    /// The name that was called, in lower case.
    pub name: &'a str,
    pub all: Vec<Argument>,
    pub settings: &'a Settings,
    /// `IGNORE NULLS` or `RESPECT NULLS`.
    pub ignore_nulls: Option<bool>,
    /// `WITHIN GROUP (ORDER BY ...)`: each key, whether it descends, and whether nulls come first.
    pub within_group: Vec<(Expr, bool, bool)>,
    pub lambdas: Option<&'a mut dyn LambdaBinder>,
}

impl<'a> Arguments<'a> {
    pub fn new(name: &'a str, all: Vec<Expr>, settings: &'a Settings) -> Self {
        let all = all.into_iter().map(Argument::from).collect();
        Self { name, all, settings, ignore_nulls: None, within_group: Vec::new(), lambdas: None }
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn expect(&self, counts: RangeInclusive<usize>) -> Result<()> {
        let wanted = match (*counts.start(), *counts.end()) {
            _ if counts.contains(&self.len()) => return Ok(()),
            (least, usize::MAX) => format!("at least {least}"),
            (least, most) if least == most => least.to_string(),
            (least, most) => format!("{least} to {most}"),
        };
        let message = format!("{} takes {wanted} arguments, not {}", self.name, self.len());
        Err(Error::invalid(message).condition("WRONG_NUM_ARGS"))
    }

    /// Puts named arguments in the places of their `parameters`. One that is left out takes its
    /// default; `defaults` are those of the last parameters.
    pub fn arrange(&mut self, parameters: &[&str], defaults: &[Expr]) -> Result<()> {
        let (function, required) = (self.name, parameters.len().saturating_sub(defaults.len()));
        let positional = self.all.iter().take_while(|own| own.name.is_none()).count();
        if positional == self.len() || positional > parameters.len() {
            self.expect(required..=parameters.len())?;
        }
        let mut places = Vec::from_iter(parameters.iter().map(|_| None));
        for (index, mut argument) in self.all.drain(..).enumerate() {
            let place = match argument.name.take() {
                Some(name) => place_of(&name, parameters, function)?,
                None if index < positional => index,
                None => {
                    let message = format!("an argument of {function} follows a named one");
                    return Err(Error::invalid(message).condition("UNEXPECTED_POSITIONAL_ARGUMENT"));
                }
            };
            if places[place].replace(argument).is_some() {
                return Err(Error::invalid(format!("{function} got {} twice", parameters[place]))
                    .condition("DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT"));
            }
        }
        for (index, argument) in places.into_iter().enumerate() {
            let default = || Some(defaults.get(index.checked_sub(required)?)?.clone().into());
            self.all.push(argument.or_else(default).ok_or_else(|| {
                Error::invalid(format!("{function} needs the argument {}", parameters[index]))
                    .condition("REQUIRED_PARAMETER_NOT_FOUND")
            })?);
        }
        Ok(())
    }

    /// An argument that is a number. A string or a null becomes a double.
    pub fn numeric(&self, index: usize) -> Result<Expr> {
        match self.get(index)? {
            number if number.data_type.is_numeric() => Ok(number.clone()),
            _ => self.to(index, &Type::Double).map_err(|_| self.mismatch(index, "a number")),
        }
    }

    /// An argument as it is if it has one of `types`, or else cast to the first that it can be.
    pub fn any_of(&self, index: usize, types: &[Type]) -> Result<Expr> {
        let expr = self.get(index)?;
        if types.contains(&expr.data_type) {
            return Ok(expr.clone());
        }
        types.iter().find_map(|own| coerce(expr.clone(), own, self.settings)).ok_or_else(|| {
            self.mismatch(index, &Vec::from_iter(types.iter().map(Type::to_string)).join(" or "))
        })
    }

    /// An argument as it is.
    pub fn get(&self, index: usize) -> Result<&Expr> {
        match self.all.get(index) {
            Some(Argument { lambda_parameters: Some(_), .. }) => {
                let message = format!("argument {} of {} cannot be a lambda", index + 1, self.name);
                Err(Error::invalid(message).condition("INVALID_LAMBDA_FUNCTION_CALL"))
            }
            Some(Argument { name: Some(name), .. }) => {
                let message = format!("{} has no parameter {name}", self.name);
                Err(Error::invalid(message).condition("UNRECOGNIZED_PARAMETER_NAME"))
            }
            Some(argument) => Ok(&argument.expr),
            None => Err(Error::invalid(format!("{} lacks argument {}", self.name, index + 1))
                .condition("WRONG_NUM_ARGS")),
        }
    }

    /// Every argument as it is.
    pub fn exprs(&self) -> Result<Vec<Expr>> {
        (0..self.len()).map(|index| self.get(index).cloned()).collect()
    }

    /// An argument under Spark's implicit cast to `wanted`.
    pub fn to(&self, index: usize, wanted: &Type) -> Result<Expr> {
        let found = coerce(self.get(index)?.clone(), wanted, self.settings);
        found.ok_or_else(|| self.mismatch(index, &wanted.to_string()))
    }

    /// All arguments under their implicit casts. Those after the first `required` may be left out.
    pub fn typed(&self, required: usize, types: &[Type]) -> Result<Vec<Expr>> {
        self.expect(required..=types.len())?;
        (0..self.len()).map(|index| self.to(index, &types[index])).collect()
    }

    /// An argument that must be the same for every row.
    pub fn constant(&self, index: usize, wanted: &Type) -> Result<Value> {
        self.to(index, wanted)?.constant()?.ok_or_else(|| {
            Error::invalid(format!("argument {} of {} must be a constant", index + 1, self.name))
                .condition("DATATYPE_MISMATCH.NON_FOLDABLE_INPUT")
        })
    }

    /// An argument as an [`Expr::lambda`] of exactly these parameters.
    pub fn lambda(&mut self, index: usize, parameters: &[Type]) -> Result<Expr> {
        let declared = self.all.get(index).and_then(|argument| argument.lambda_parameters);
        match (declared, &mut self.lambdas) {
            (Some(count), Some(binder)) if count == parameters.len() => {
                binder.bind(index, parameters)
            }
            (Some(count), _) => {
                let (name, wanted) = (self.name, parameters.len());
                let message =
                    format!("the lambda of {name} takes {wanted} parameters, not {count}");
                Err(Error::invalid(message).condition("INVALID_LAMBDA_FUNCTION_CALL"))
            }
            // Any expression may stand for a lambda that ignores its parameters.
            (None, _) => {
                let body = self.get(index)?.clone();
                let parameters = parameters.iter().map(|own| Column::new("_", own.clone()));
                Ok(Expr::lambda(parameters.collect(), body))
            }
        }
    }

    /// Says that an argument is not what `wanted` describes, such as "an array".
    pub fn mismatch(&self, index: usize, wanted: &str) -> Error {
        let found = self.all.get(index).map_or(Type::Null, |own| own.expr.data_type.clone());
        let name = self.name;
        Error::invalid(format!("argument {} of {name} must be {wanted}, not {found}", index + 1))
            .condition("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE")
    }
}

fn place_of(name: &str, parameters: &[&str], function: &str) -> Result<usize> {
    parameters.iter().position(|own| own.eq_ignore_ascii_case(name)).ok_or_else(|| {
        Error::invalid(format!("{function} has no parameter {name}"))
            .condition("UNRECOGNIZED_PARAMETER_NAME")
            .hint(format!("its parameters are {}", parameters.join(", ")))
    })
}
