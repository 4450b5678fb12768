mod hooks;
mod recall;
mod search;
