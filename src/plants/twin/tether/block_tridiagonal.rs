//! The direct solve of a chain of nodes joined by springs: block-tridiagonal Cholesky.

use crate::plants::twin::space::{Pair, Swap, Symmetric, Vec3};

/// What holds a node: it moves by `stiffness`⁻¹ × `force_n`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Support {
    pub stiffness: Symmetric<Pair>,
    pub force_n: Vec3<Pair>,
}

impl Support {
    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Self { stiffness: self.stiffness + other.stiffness, force_n: self.force_n + other.force_n }
    }

    /// The same, seen from the other half of the chain.
    pub fn swapped(self) -> Self {
        Self { stiffness: self.stiffness.swapped(), force_n: self.force_n.swapped() }
    }

    /// Takes this node out of the chain. `link` joins it to the next, and pulls on it with `pull_n`.
    /// Returns how it will follow the next node, and the support that it leaves there.
    #[inline(always)]
    pub fn eliminate(self, link: Symmetric<Pair>, pull_n: Vec3<Pair>) -> (Eliminated, Self) {
        let factors = Factors::of(self.stiffness + link);
        let lower = factors.lower;
        let [x, y, z] = link.columns();
        let (x, y, z) = (lower.solve(x), lower.solve(y), lower.solve(z));
        let follows = [factors.scale(x), factors.scale(y), factors.scale(z)];
        let alone = factors.scale(lower.solve(self.force_n + pull_n));
        let stiffness = Symmetric {
            diagonal: link.diagonal - Vec3::new(x.dot(follows[0]), y.dot(follows[1]), z.dot(follows[2])),
            mixed: link.mixed - Vec3::new(y.dot(follows[2]), x.dot(follows[2]), x.dot(follows[1])),
        };
        let force_n = Vec3::new(x.dot(alone), y.dot(alone), z.dot(alone)) - pull_n;
        (Eliminated { factors, follows, alone }, Self { stiffness, force_n })
    }
}

/// A node whose displacement follows from the next one's.
#[derive(Debug, Clone, Copy, Default)]
pub struct Eliminated {
    factors: Factors,
    follows: [Vec3<Pair>; 3],
    alone: Vec3<Pair>,
}

/// A second force, taken through one node's elimination.
pub struct Forward {
    /// What it adds to this node: see [`Eliminated::add`].
    pub scaled: Vec3<Pair>,
    /// What reaches the next node.
    pub passed_on: Vec3<Pair>,
    /// This node's terms of the force's work along the chain's solution, and along its own.
    pub work_on_solution: Pair,
    pub work_on_itself: Pair,
}

impl Eliminated {
    #[inline(always)]
    pub fn forward(&self, force: Vec3<Pair>) -> Forward {
        let reduced = self.factors.lower.solve(force);
        let scaled = self.factors.scale(reduced);
        let [x, y, z] = self.follows;
        Forward {
            scaled,
            passed_on: Vec3::new(x.dot(reduced), y.dot(reduced), z.dot(reduced)),
            work_on_solution: reduced.dot(self.alone),
            work_on_itself: reduced.dot(scaled),
        }
    }

    /// Applies a multiple of [`Forward::scaled`].
    #[inline(always)]
    pub fn add(&mut self, scaled: Vec3<Pair>) {
        self.alone = self.alone + scaled;
    }

    #[inline(always)]
    pub fn displacement_m(&self, next_m: Vec3<Pair>) -> Vec3<Pair> {
        let [x, y, z] = self.follows;
        self.factors.lower.solve_transposed((self.alone + z * next_m.z) + (y * next_m.y + x * next_m.x))
    }
}

/// L D Lᵀ. Unlike an inverse by cofactors, it stays accurate when a segment is 10¹² times as stiff
/// along its axis as across.
#[derive(Debug, Clone, Copy, Default)]
pub struct Factors {
    lower: Lower,
    inverse_diagonal: Vec3<Pair>,
}

impl Factors {
    #[inline(always)]
    pub fn of(Symmetric { diagonal, mixed }: Symmetric<Pair>) -> Self {
        // Free of fractions until the end, so that no division waits for another.
        let xx = diagonal.x;
        let yy = xx * diagonal.y - mixed.z * mixed.z;
        let yz = xx * mixed.x - mixed.z * mixed.y;
        let zz = yy * (xx * diagonal.z - mixed.y * mixed.y) - yz * yz;
        let (over_xx, over_yy) = (Pair::ONE / xx, Pair::ONE / yy);
        Self {
            lower: Lower { yx: mixed.z * over_xx, zx: mixed.y * over_xx, zy: yz * over_yy },
            inverse_diagonal: Vec3::new(over_xx, xx * over_yy, xx * yy / zz),
        }
    }

    pub fn solve(&self, force: Vec3<Pair>) -> Vec3<Pair> {
        self.lower.solve_transposed(self.scale(self.lower.solve(force)))
    }

    #[inline(always)]
    fn scale(&self, vector: Vec3<Pair>) -> Vec3<Pair> {
        let by = self.inverse_diagonal;
        Vec3::new(vector.x * by.x, vector.y * by.y, vector.z * by.z)
    }
}

/// Lower triangular, with ones on its diagonal.
#[derive(Debug, Clone, Copy, Default)]
struct Lower {
    yx: Pair,
    zx: Pair,
    zy: Pair,
}

impl Lower {
    #[inline(always)]
    fn solve(self, Vec3 { x, y, z }: Vec3<Pair>) -> Vec3<Pair> {
        let y = y - self.yx * x;
        Vec3::new(x, y, z - self.zx * x - self.zy * y)
    }

    #[inline(always)]
    fn solve_transposed(self, Vec3 { x, y, z }: Vec3<Pair>) -> Vec3<Pair> {
        let y = y - self.zy * z;
        Vec3::new(x - self.zx * z - self.yx * y, y, z)
    }
}
