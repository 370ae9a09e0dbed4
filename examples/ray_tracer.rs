//! Shiny balls on a chequered floor, with shadows and reflections. Run it with size = (width, height).
#![no_std]

use core::ops::{Add, Mul, Sub};
use spirula::{global_id, global_size, Math};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Vector(f32, f32, f32);

#[repr(C)]
pub struct Ball {
    centre: Vector,
    radius: f32,
    colour: Vector,
    shine: f32,
}

impl Add for Vector {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Vector(self.0 + other.0, self.1 + other.1, self.2 + other.2)
    }
}

impl Sub for Vector {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self + other * -1.0
    }
}

impl Mul<f32> for Vector {
    type Output = Self;
    fn mul(self, factor: f32) -> Self {
        Vector(self.0 * factor, self.1 * factor, self.2 * factor)
    }
}

impl Vector {
    fn dot(self, other: Self) -> f32 {
        self.0 * other.0 + self.1 * other.1 + self.2 * other.2
    }

    fn unit(self) -> Self {
        self * (1.0 / self.dot(self).sqrt())
    }
}

enum Surface<'a> {
    Floor,
    Ball(&'a Ball),
}

impl Ball {
    fn distance(&self, origin: Vector, heading: Vector) -> Option<f32> {
        let offset = self.centre - origin;
        let along = offset.dot(heading);
        let square = self.radius * self.radius - (offset.dot(offset) - along * along);
        (square > 0.0).then(|| along - square.sqrt())
    }
}

fn nearest(balls: &[Ball], origin: Vector, heading: Vector) -> Option<(f32, Surface<'_>)> {
    let floor = (heading.1 < 0.0).then(|| (-origin.1 / heading.1, Surface::Floor));
    balls
        .iter()
        .filter_map(|ball| Some((ball.distance(origin, heading)?, Surface::Ball(ball))))
        .chain(floor)
        .filter(|(distance, _)| *distance > 1e-3)
        .reduce(|best, next| if next.0 < best.0 { next } else { best })
}

fn trace(balls: &[Ball], mut origin: Vector, mut heading: Vector) -> Vector {
    let sun = Vector(-0.5, 0.8, -0.4).unit();
    let (mut seen, mut weight) = (Vector(0.0, 0.0, 0.0), 1.0);
    for _ in 0..4 {
        let Some((distance, surface)) = nearest(balls, origin, heading) else {
            return seen + (Vector(0.8, 0.9, 1.0) - Vector(0.9, 0.7, 0.2) * heading.1) * weight;
        };
        origin = origin + heading * distance;
        let (normal, colour, shine) = match surface {
            Surface::Ball(ball) => ((origin - ball.centre).unit(), ball.colour, ball.shine),
            Surface::Floor => {
                let is_dark = (origin.0.floor() + origin.2.floor()) as i32 & 1 == 0;
                (Vector(0.0, 1.0, 0.0), Vector(1.0, 1.0, 1.0) * if is_dark { 0.2 } else { 0.8 }, 0.1)
            }
        };
        let light = if nearest(balls, origin, sun).is_some() { 0.0 } else { normal.dot(sun).max(0.0) };
        seen = seen + colour * ((0.15 + 0.85 * light) * (1.0 - shine) * weight);
        heading = heading - normal * (2.0 * heading.dot(normal));
        weight *= shine;
    }
    seen
}

#[no_mangle]
pub fn render(balls: &[Ball], pixels: &mut [[u8; 4]]) {
    let (x, y, width, height) = (global_id(0), global_id(1), global_size(0), global_size(1));
    let aim = Vector(x as f32 - width as f32 / 2.0, height as f32 / 3.0 - y as f32, height as f32);
    let Vector(red, green, blue) = trace(balls, Vector(0.0, 2.0, -6.0), aim.unit());
    pixels[y * width + x] = [red, green, blue, 1.0].map(|share| (share.sqrt() * 255.0) as u8);
}
