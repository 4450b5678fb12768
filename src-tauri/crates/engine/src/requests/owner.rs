//! The owner's own previews of a restore or an undo. Applying one is its approval.

use std::sync::Arc;

use belay_gate::{Approved, Call, Digest, Redeemed, TokenState, random_hex};
use jiff::SignedDuration;
use serde_json::json;

use super::{OpenRequest, Requests};
use crate::{Error, Result};

/// The owner's name in the audit log.
pub const OWNER: &str = "you";
/// A person may study a preview at leisure: its files are checked again anyway.
const PLAN_LIFE: SignedDuration = SignedDuration::from_hours(1);
/// Previews that were only looked at pile up, and a large one takes megabytes.
const MOST_PLANS: usize = 8;

impl<A> Requests<A> {
    /// Gives the token that applies it.
    pub fn keep_owner_plan(&self, tool: &str, repo: &str, request: Arc<OpenRequest<A>>) -> Result<String> {
        // Each preview is a request of its own, so that applying one never spends another window's.
        let call = Call::new(OWNER, tool, repo, &json!({ "preview": random_hex::<8>() }));
        let mut plans = self.owner_plans.lock();
        let unused: Vec<_> =
            plans.iter().filter(|plan| plan.state == TokenState::Pending).map(|plan| plan.token.clone()).collect();
        for token in unused.iter().rev().skip(MOST_PLANS - 1) {
            plans.close(token);
        }
        let issued = plans.issue(call, Digest::of(b""), request, self.clock.timestamp(), PLAN_LIFE);
        Ok(issued.map_err(|error| Error::caused_by(&error))?.token)
    }

    /// Approves a plan, and has `carry_out` do it. Only the owner's own call may lead here.
    pub fn apply_owner_plan<T>(
        &self,
        token: &str,
        leave_out: Vec<String>,
        carry_out: impl FnOnce(&Call, Approved<Arc<OpenRequest<A>>>) -> T,
    ) -> Result<T> {
        let gone = || Error::new("this preview was applied already, or is too old").next("Preview it again.");
        let mut plans = self.owner_plans.lock();
        let (call, request) = plans.get(token).map(|plan| (plan.call.clone(), plan.action.clone())).ok_or_else(gone)?;
        request.check_choice(&leave_out)?;
        #[expect(clippy::disallowed_methods, reason = "this is where the owner's own plan is approved")]
        let Ok(Redeemed::Go(approved)) = plans.redeem(token, &call, self.clock.timestamp(), |_| true) else {
            return Err(gone());
        };
        *request.leave_out.lock() = leave_out;
        drop(plans);
        // A failing database must not keep the owner from their files.
        self.audit.record_anyway(&call, "approved", request.summary(), "");
        let outcome = carry_out(&call, approved);
        self.owner_plans.lock().close(token);
        Ok(outcome)
    }
}
