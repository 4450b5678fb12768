mod commits;
mod hooks;
mod recall;
mod search;
