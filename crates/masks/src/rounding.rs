use std::cmp::Ordering;

use crate::DecimalError;

/// Java's `RoundingMode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Rounding {
    Up,
    Down,
    Ceiling,
    Floor,
    HalfUp,
    HalfDown,
    #[default]
    HalfEven,
    Unnecessary,
}

impl Rounding {
    /// Reads Java's name of a mode, such as `HALF_UP`, in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "up" => Self::Up,
            "down" => Self::Down,
            "ceiling" => Self::Ceiling,
            "floor" => Self::Floor,
            "half_up" => Self::HalfUp,
            "half_down" => Self::HalfDown,
            "half_even" => Self::HalfEven,
            "unnecessary" => Self::Unnecessary,
            _ => return None,
        })
    }

    pub(crate) fn is_to_nearest(self) -> bool {
        matches!(self, Self::HalfUp | Self::HalfDown | Self::HalfEven)
    }

    /// Whether cutting off a rest that is not zero raises the magnitude of what is kept.
    #[inline]
    pub(crate) fn raises(
        self,
        negative: bool,
        kept_is_odd: bool,
        rest_to_half: Ordering,
    ) -> Result<bool, DecimalError> {
        Ok(match self {
            Self::Up => true,
            Self::Down => false,
            Self::Ceiling => !negative,
            Self::Floor => negative,
            Self::HalfUp => rest_to_half.is_ge(),
            Self::HalfDown => rest_to_half.is_gt(),
            Self::HalfEven => rest_to_half.is_gt() || (rest_to_half.is_eq() && kept_is_odd),
            Self::Unnecessary => return Err(DecimalError::RoundingNeeded),
        })
    }
}
