//! A prompt whose hook was so slow that the assistant's next steps were heard first.
//!
//! Those steps went to the turn before, or opened a turn with no prompt.

use super::{SessionStore, conversation::PROMPT_UNSEEN, steps::Look};
use crate::{
    Result,
    api::Moment,
    db::{Session, Turn},
    repos::Repo,
};

impl SessionStore {
    /// The turn of a prompt that was made at `asked`, with the work that has overtaken it. None if no work has.
    pub(super) fn start_overtaken_turn(
        &self,
        repo: &Repo,
        session: &Session,
        prompt: Option<&str>,
        asked: Moment,
        Look { now, certain_until, .. }: Look,
    ) -> Result<Option<Turn>> {
        let is_overtaken = self.last_step_began.lock().get(&session.number).is_some_and(|began| *began > asked);
        let Some(mut last) = self.db.last_turn(session.number, None)?.filter(|_| is_overtaken) else { return Ok(None) };
        if last.started > asked {
            if last.prompt.is_some() {
                return Ok(None);
            }
            let turn = Turn { prompt: prompt.map(String::from), started: asked, ..last };
            return self.db.set_turn_prompt(&turn, PROMPT_UNSEEN).map(|()| Some(turn));
        }
        let start = now.back_to(&repo.store()?, certain_until)?;
        self.db.hand_work_on(&last, start.time, asked)?;
        self.settle_open_steps(repo, &last, start)?;
        // An end that was heard after the prompt is the new turn's.
        let end = last.ended.filter(|ended| *ended > asked).map(|ended| (ended, last.closing_words.take()));
        let (heard, end_snapshot) = (last.heard.max(start.time), last.end_snapshot);
        last.ended = Some(last.ended.map_or(asked, |ended| ended.min(asked)));
        (last.end_snapshot, last.heard) = (Some(start.snapshot), start.time);
        self.db.update_turn(&last)?;

        let mut turn = Turn { heard, ..self.start_turn(repo, session, prompt, asked, start)? };
        if let Some((ended, closing_words)) = end {
            (turn.ended, turn.end_snapshot, turn.closing_words) = (Some(ended), end_snapshot, closing_words);
        }
        self.db.update_turn(&turn)?;
        self.db.revise_turns_after(repo.id, start.time)?;
        self.update_credit(repo, Some(session).filter(|_| turn.ended.is_none())).map(|()| Some(turn))
    }
}
