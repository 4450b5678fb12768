//! What the tray shows, as a value: the menu is rebuilt only when this changes.

use belay_engine::api::{RepoState, Status};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct View {
    /// None if the engine does not run.
    pub repos: Option<Vec<(String, RepoState)>>,
    pub serving: bool,
    pub has_problems: bool,
    pub waiting: usize,
    pub starts_at_login: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Icon {
    Watching,
    Paused,
    Waiting,
    Failing,
}

impl Icon {
    pub fn png(self) -> &'static [u8] {
        match self {
            Self::Watching => include_bytes!("../../../icons/tray/watching.png"),
            Self::Paused => include_bytes!("../../../icons/tray/paused.png"),
            Self::Waiting => include_bytes!("../../../icons/tray/waiting.png"),
            Self::Failing => include_bytes!("../../../icons/tray/failing.png"),
        }
    }
}

impl View {
    pub fn of(status: Status) -> Self {
        let repos = status.repos.into_iter().filter(|repo| !repo.archived).map(|repo| (repo.name, repo.state));
        Self {
            repos: Some(repos.collect()),
            serving: !status.url.is_empty(),
            has_problems: !status.problems.is_empty(),
            ..Self::default()
        }
    }

    fn count(&self, states: &[RepoState]) -> usize {
        self.repos.iter().flatten().filter(|(_, state)| states.contains(state)).count()
    }

    fn unprotected(&self) -> usize {
        self.count(&[RepoState::Failing, RepoState::Offline])
    }

    pub fn all_paused(&self) -> bool {
        self.repos.as_ref().is_some_and(|repos| !repos.is_empty() && self.count(&[RepoState::Paused]) == repos.len())
    }

    /// A request comes first because it expires; a failure is still there afterwards.
    pub fn icon(&self) -> Icon {
        if self.waiting > 0 {
            Icon::Waiting
        } else if !self.serving || self.has_problems || self.unprotected() > 0 {
            Icon::Failing
        } else if self.all_paused() {
            Icon::Paused
        } else {
            Icon::Watching
        }
    }

    pub fn headline(&self) -> String {
        let Some(repos) = &self.repos else { return "Not recording: open Belay to see why".into() };
        let watching = self.count(&[RepoState::Reading, RepoState::Watching, RepoState::Polling]);
        let summary = match repos.len() {
            0 => "No repositories yet".into(),
            _ if self.all_paused() => "Paused".into(),
            1 if watching == 1 => "Watching 1 repository".into(),
            1 => "Watching 0 of 1 repository".into(),
            all if all == watching => format!("Watching {all} repositories"),
            all => format!("Watching {watching} of {all} repositories"),
        };
        match self.unprotected() {
            0 if !self.serving => format!("{summary}; assistants cannot connect"),
            0 if self.has_problems => format!("{summary}; open Belay to see a problem"),
            0 => summary,
            unprotected => format!("{summary}; {unprotected} cannot be recorded"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use RepoState::*;

    fn view(states: &[RepoState]) -> View {
        View {
            repos: Some(states.iter().map(|state| ("a".into(), *state)).collect()),
            serving: true,
            ..View::default()
        }
    }

    #[test]
    fn one_paused_repository_is_counted_but_does_not_pause_the_icon() {
        let view = view(&[Watching, Polling, Reading, Paused]);
        assert_eq!((view.icon(), view.headline().as_str()), (Icon::Watching, "Watching 3 of 4 repositories"));
    }

    #[test]
    fn a_vanished_folder_shows_as_a_failure_until_a_request_comes() {
        let view = view(&[Watching, Offline]);
        assert_eq!(view.headline(), "Watching 1 of 2 repositories; 1 cannot be recorded");
        assert_eq!(view.icon(), Icon::Failing);
        assert_eq!(View { waiting: 1, ..view }.icon(), Icon::Waiting);
    }

    #[test]
    fn having_no_repository_is_not_a_pause() {
        assert_eq!(view(&[]).icon(), Icon::Watching);
        assert_eq!(view(&[Paused, Paused]).icon(), Icon::Paused);
    }

    #[test]
    fn an_engine_that_did_not_start_shows_as_a_failure() {
        assert_eq!(View::default().icon(), Icon::Failing);
    }
}
