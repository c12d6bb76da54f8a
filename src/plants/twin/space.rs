//! Three-dimensional vectors and symmetric matrices, of scalars or of SIMD pairs.
//!
//! These are the solver's innermost operations. They are always inlined so that they stay in registers, even
//! in a debug build.

use std::ops::{Add, Mul, Sub};

use crate::signals::Vec2;

/// Two numbers in one register: SSE2 or NEON, which every 64-bit target has.
pub type Pair = wide::f64x2;

pub trait Number: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {}

impl Number for f64 {}
impl Number for Pair {}

#[inline(always)]
pub fn pair(first: f64, second: f64) -> Pair {
    Pair::new([first, second])
}

#[inline(always)]
fn swapped(both: Pair) -> Pair {
    let [first, second] = both.to_array();
    pair(second, first)
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Vec3<T = f64> {
    pub x: T,
    pub y: T,
    pub z: T,
}

impl<T: Number> Vec3<T> {
    #[inline(always)]
    pub const fn new(x: T, y: T, z: T) -> Self {
        Self { x, y, z }
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> T {
        self.x * other.x + self.y * other.y + self.z * other.z
    }
}

impl Vec3 {
    pub const ZERO: Self = Self::new(0.0, 0.0, 0.0);

    #[inline(always)]
    pub fn above(point: Vec2, z: f64) -> Self {
        Self::new(point.x, point.y, z)
    }

    #[inline(always)]
    pub fn in_plane(self) -> Vec2 {
        Vec2::new(self.x, self.y)
    }

    #[inline(always)]
    pub fn norm(self) -> f64 {
        self.dot(self).sqrt()
    }

    /// The unit vector in this direction. A zero vector stays zero.
    #[inline(always)]
    pub fn unit(self) -> Self {
        self * (1.0 / self.norm().max(f64::MIN_POSITIVE))
    }
}

impl Vec3<Pair> {
    #[inline(always)]
    pub fn join(first: Vec3, second: Vec3) -> Self {
        Self::new(pair(first.x, second.x), pair(first.y, second.y), pair(first.z, second.z))
    }

    #[inline(always)]
    pub fn split(self) -> [Vec3; 2] {
        let (x, y, z) = (self.x.to_array(), self.y.to_array(), self.z.to_array());
        [Vec3::new(x[0], y[0], z[0]), Vec3::new(x[1], y[1], z[1])]
    }

    pub fn swapped(self) -> Self {
        Self::new(swapped(self.x), swapped(self.y), swapped(self.z))
    }
}

impl<T: Number> Add for Vec3<T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

impl<T: Number> Sub for Vec3<T> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

impl<T: Number> Mul<T> for Vec3<T> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: T) -> Self {
        Self::new(self.x * factor, self.y * factor, self.z * factor)
    }
}

/// A symmetric 3 × 3 matrix.
#[derive(Debug, Clone, Copy, Default)]
pub struct Symmetric<T = f64> {
    /// The entries xx, yy and zz.
    pub diagonal: Vec3<T>,
    /// The off-diagonal entries yz, xz and xy, each stored under the axis that it lacks.
    pub mixed: Vec3<T>,
}

impl<T: Number> Symmetric<T> {
    /// The stiffness matrix of a spring that has one rate `along` a unit `axis`, and another `across` it.
    #[inline(always)]
    pub fn spring(axis: Vec3<T>, along: T, across: T) -> Self {
        let extra = axis * (along - across);
        Self {
            diagonal: Vec3::new(
                extra.x * axis.x + across,
                extra.y * axis.y + across,
                extra.z * axis.z + across,
            ),
            mixed: Vec3::new(extra.y * axis.z, extra.x * axis.z, extra.x * axis.y),
        }
    }

    #[inline(always)]
    pub fn plus_identity(self, times: T) -> Self {
        Self { diagonal: self.diagonal + Vec3::new(times, times, times), ..self }
    }

    #[inline(always)]
    pub fn columns(self) -> [Vec3<T>; 3] {
        let Self { diagonal, mixed } = self;
        [
            Vec3::new(diagonal.x, mixed.z, mixed.y),
            Vec3::new(mixed.z, diagonal.y, mixed.x),
            Vec3::new(mixed.y, mixed.x, diagonal.z),
        ]
    }
}

impl Symmetric<Pair> {
    #[inline(always)]
    pub fn join(first: Symmetric, second: Symmetric) -> Self {
        Self {
            diagonal: Vec3::join(first.diagonal, second.diagonal),
            mixed: Vec3::join(first.mixed, second.mixed),
        }
    }

    pub fn swapped(self) -> Self {
        Self { diagonal: self.diagonal.swapped(), mixed: self.mixed.swapped() }
    }
}

impl<T: Number> Add for Symmetric<T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { diagonal: self.diagonal + other.diagonal, mixed: self.mixed + other.mixed }
    }
}
