//! Four vectors side by side, for the processor's vector instructions.

use std::ops::{Add, Mul, Sub};

use wide::f64x4;

use super::mesh::Vec3;

/// One vector in each lane.
#[derive(Debug, Clone, Copy, Default)]
pub struct Vectors {
    x: f64x4,
    y: f64x4,
    z: f64x4,
}

impl Vectors {
    pub fn splat([x, y, z]: [f64; 3]) -> Self {
        Self { x: x.into(), y: y.into(), z: z.into() }
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> [f64; 3] {
        [self.x.as_array_ref()[lane], self.y.as_array_ref()[lane], self.z.as_array_ref()[lane]]
    }

    pub fn vector(&self, lane: usize) -> Vec3 {
        self.get(lane).into()
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, [x, y, z]: [f64; 3]) {
        self.x.as_array_mut()[lane] = x;
        self.y.as_array_mut()[lane] = y;
        self.z.as_array_mut()[lane] = z;
    }

    #[inline(always)]
    pub fn add_to(&mut self, lane: usize, [x, y, z]: [f64; 3]) {
        let own = self.get(lane);
        self.set(lane, [own[0] + x, own[1] + y, own[2] + z]);
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> f64x4 {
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

impl Mul<f64x4> for Vectors {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f64x4) -> Self {
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}
