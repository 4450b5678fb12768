mod checkouts;
mod commits;
mod fixture;
mod hiding;
mod history;
mod parser;
mod project;
