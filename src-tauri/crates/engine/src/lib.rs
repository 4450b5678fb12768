//! Repositories, sessions, memory, actions and settings behind one API.
