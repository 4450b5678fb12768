mod actions;
mod bisect;
mod generated;
mod reads;
mod undo;
mod world;
