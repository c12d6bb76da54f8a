//! Groups of four numbers or vectors, which the compiler turns into SIMD instructions.
//!
//! They are plain arrays, so that the same source serves every instruction set that
//! [`Solver::step`](super::solver::Solver::step) is built for.

use std::ops::{Add, Div, Mul, Sub};

use super::mesh::Vec3;

/// One number in each lane.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(32))]
pub struct Lanes(pub [f64; 4]);

impl Lanes {
    #[inline(always)]
    pub fn splat(value: f64) -> Self {
        Self([value; 4])
    }

    #[inline(always)]
    pub fn zip(self, other: Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        let ([a, b, c, d], [e, f, g, h]) = (self.0, other.0);
        Self([combine(a, e), combine(b, f), combine(c, g), combine(d, h)])
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        self.zip(self, |value, _| value.sqrt())
    }

    #[inline(always)]
    pub fn at_least(self, floor: f64) -> Self {
        self.zip(self, |value, _| if value > floor { value } else { floor })
    }

    #[inline(always)]
    pub fn any_above(self, limit: f64) -> bool {
        let [a, b, c, d] = self.0;
        (a > limit) | (b > limit) | (c > limit) | (d > limit)
    }
}

macro_rules! lane_by_lane {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, f64::$method)
            }
        }
    )*};
}

lane_by_lane!(Add add, Sub sub, Mul mul, Div div);

/// One vector in each lane.
#[derive(Debug, Clone, Copy, Default)]
pub struct Vectors {
    x: Lanes,
    y: Lanes,
    z: Lanes,
}

impl Vectors {
    pub fn splat([x, y, z]: [f64; 3]) -> Self {
        Self { x: Lanes::splat(x), y: Lanes::splat(y), z: Lanes::splat(z) }
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> [f64; 3] {
        [self.x.0[lane], self.y.0[lane], self.z.0[lane]]
    }

    pub fn vector(&self, lane: usize) -> Vec3 {
        self.get(lane).into()
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, [x, y, z]: [f64; 3]) {
        self.x.0[lane] = x;
        self.y.0[lane] = y;
        self.z.0[lane] = z;
    }

    #[inline(always)]
    pub fn add_to(&mut self, lane: usize, [x, y, z]: [f64; 3]) {
        let own = self.get(lane);
        self.set(lane, [own[0] + x, own[1] + y, own[2] + z]);
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Lanes {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }
}

impl Add for Vectors {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl Sub for Vectors {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl Mul<Lanes> for Vectors {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: Lanes) -> Self {
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}
