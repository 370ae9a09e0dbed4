// Enums, trait objects, panics and wide integers.
use std::collections::BTreeMap;
pub enum Größe { Small(u8), Large(u128), Named(String) }
pub fn describe(items: &[Größe], scale: &dyn Fn(f32) -> f64) -> Vec<String> {
    let mut seen = BTreeMap::new();
    items.iter().map(|item| match item {
        Größe::Small(n) => format!("{:.2}", scale(*n as f32)),
        Größe::Large(n) => (n * n + seen.len() as u128).to_string(),
        Größe::Named(name) => { seen.insert(name.len(), ()); name.clone() }
    }).collect()
}
