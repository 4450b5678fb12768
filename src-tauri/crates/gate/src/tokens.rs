//! A token's life: pending → approved → running, unless it expires or is denied first.
//!
//! Time is the wall clock, passed in, because a monotonic clock stands still while the machine sleeps.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

/// A client in a loop must not bury the person in prompts.
pub const MOST_PENDING: usize = 20;

/// Who called which tool on which repository, and with what.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    pub client: String,
    pub tool: String,
    pub repo: String,
    /// A hash of each argument.
    arguments: BTreeMap<String, String>,
}

impl Call {
    /// `arguments` is a JSON object. A member that is null, false or an empty list counts as not sent.
    pub fn new(client: &str, tool: &str, repo: &str, arguments: &Value) -> Self {
        let hash = |value: &Value| hex::encode(Sha256::digest(canonical(value).to_string()));
        let members = arguments.as_object().into_iter().flatten();
        let arguments =
            members.filter(|(_, value)| is_sent(value)).map(|(name, it)| (name.clone(), hash(it))).collect();
        Self { client: client.into(), tool: tool.into(), repo: repo.into(), arguments }
    }

    /// Whether `later` may use a token that was issued to this call. It may leave arguments out, but change none.
    pub fn admits(&self, later: &Self) -> Result<(), TokenError> {
        let differs = |(name, hash): &(&String, &String)| self.arguments.get(*name) != Some(*hash);
        if later.client != self.client {
            Err(TokenError::OtherClient)
        } else if later.tool != self.tool {
            Err(TokenError::OtherTool(self.tool.clone()))
        } else if later.repo != self.repo {
            Err(TokenError::OtherRepo(self.repo.clone()))
        } else if let Some((name, _)) = later.arguments.iter().find(differs) {
            Err(TokenError::OtherArgument(name.clone()))
        } else {
            Ok(())
        }
    }
}

fn is_sent(value: &Value) -> bool {
    !matches!(value, Value::Null | Value::Bool(false)) && value.as_array().is_none_or(|items| !items.is_empty())
}

fn canonical(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(canonical).collect(),
        Value::Object(members) => {
            let sorted: BTreeMap<_, _> = members.iter().filter(|(_, value)| is_sent(value)).collect();
            sorted.into_iter().map(|(name, value)| (name.clone(), canonical(value))).collect()
        }
        other => other.clone(),
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TokenError {
    #[error("no open request has this token")]
    Unknown,
    #[error("this token has expired")]
    Expired,
    #[error("this request is already being carried out")]
    Running,
    #[error("this token was issued to another client")]
    OtherClient,
    #[error("this token was issued for the tool {0}")]
    OtherTool(String),
    #[error("this token was issued for the repository {0}")]
    OtherRepo(String),
    #[error("`{0}` is not what it was when this token was issued")]
    OtherArgument(String),
    #[error("this client already has {MOST_PENDING} requests pending")]
    TooMany,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenState {
    Pending,
    Approved,
    Running,
}

/// An open request. `A` is the previewed action, shared with whoever carries it out.
#[derive(Debug)]
pub struct Ticket<A> {
    pub token: String,
    pub call: Call,
    pub action: A,
    pub state: TokenState,
    pub created: Timestamp,
    pub expires: Timestamp,
    previewed: crate::Digest,
}

impl<A> Ticket<A> {
    fn is_expired(&self, now: Timestamp) -> bool {
        self.state != TokenState::Running && now >= self.expires
    }
}

/// An action that may now be carried out. Only [`Tokens::redeem`] makes one, and only once for each token.
pub struct Approved<A>(A);

/// The proof, asked for by whatever changes a project, that an approved action is being carried out.
pub struct Permit(());

impl<A> Approved<A> {
    pub fn spend(self) -> (A, Permit) {
        (self.0, Permit(()))
    }
}

pub enum Redeemed<A> {
    Waiting,
    Go(Approved<A>),
    Running,
}

pub struct Issued<A> {
    pub token: String,
    /// The same request was open already, and this is its token.
    pub joined: bool,
    /// An open request of the same call whose preview no longer holds. It is closed.
    pub replaced: Option<Ticket<A>>,
}

/// The open requests, oldest first. What became of closed ones is for the caller to remember.
pub struct Tokens<A>(Vec<Ticket<A>>);

impl<A> Default for Tokens<A> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<A: Clone> Tokens<A> {
    /// `previewed` is a digest of all that the preview showed.
    pub fn issue(
        &mut self,
        call: Call,
        previewed: crate::Digest,
        action: A,
        now: Timestamp,
        ttl: SignedDuration,
    ) -> Result<Issued<A>, TokenError> {
        let is_unused = |ticket: &Ticket<A>| ticket.state != TokenState::Running && !ticket.is_expired(now);
        let mut replaced = None;
        if let Some(index) = self.0.iter().position(|ticket| is_unused(ticket) && ticket.call == call) {
            if self.0[index].previewed == previewed {
                return Ok(Issued { token: self.0[index].token.clone(), joined: true, replaced });
            }
            replaced = Some(self.0.remove(index));
        } else if self.iter().filter(|it| is_unused(it) && it.call.client == call.client).count() >= MOST_PENDING {
            return Err(TokenError::TooMany);
        }
        let (token, state, expires) = (random_hex::<12>(), TokenState::Pending, after(now, ttl));
        self.0.push(Ticket { token: token.clone(), call, action, state, created: now, expires, previewed });
        Ok(Issued { token, joined: false, replaced })
    }

    /// The token lives `ttl` again from the first approval; a second changes nothing.
    pub fn approve(&mut self, token: &str, now: Timestamp, ttl: SignedDuration) -> Result<&Ticket<A>, TokenError> {
        let ticket = self.unused(token, now)?;
        if ticket.state == TokenState::Pending {
            (ticket.state, ticket.expires) = (TokenState::Approved, after(now, ttl));
        }
        Ok(ticket)
    }

    /// Closes a request on which no work has begun, even an approved one.
    pub fn deny(&mut self, token: &str, now: Timestamp) -> Result<Ticket<A>, TokenError> {
        self.unused(token, now)?;
        self.close(token).ok_or(TokenError::Unknown)
    }

    /// `waived` says whether a request that the person has not approved may go ahead anyway, by the client's mode or
    /// by a grant. It is asked now, so that a grant revoked since the first call does not count. An error spends nothing.
    pub fn redeem(
        &mut self,
        token: &str,
        call: &Call,
        now: Timestamp,
        waived: impl FnOnce(&Ticket<A>) -> bool,
    ) -> Result<Redeemed<A>, TokenError> {
        self.get(token).ok_or(TokenError::Unknown)?.call.admits(call)?;
        let ticket = match self.unused(token, now) {
            Err(TokenError::Running) => return Ok(Redeemed::Running),
            other => other?,
        };
        if ticket.state == TokenState::Pending && !waived(ticket) {
            return Ok(Redeemed::Waiting);
        }
        ticket.state = TokenState::Running;
        Ok(Redeemed::Go(Approved(ticket.action.clone())))
    }

    /// Closes a request, whatever its state.
    pub fn close(&mut self, token: &str) -> Option<Ticket<A>> {
        Some(self.0.remove(self.0.iter().position(|ticket| ticket.token == token)?))
    }

    /// Closes the requests whose time is up.
    pub fn expire(&mut self, now: Timestamp) -> Vec<Ticket<A>> {
        self.0.extract_if(.., |ticket| ticket.is_expired(now)).collect()
    }

    pub fn get(&self, token: &str) -> Option<&Ticket<A>> {
        self.iter().find(|ticket| ticket.token == token)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Ticket<A>> {
        self.0.iter()
    }

    fn unused(&mut self, token: &str, now: Timestamp) -> Result<&mut Ticket<A>, TokenError> {
        match self.0.iter_mut().find(|ticket| ticket.token == token) {
            None => Err(TokenError::Unknown),
            Some(ticket) if ticket.state == TokenState::Running => Err(TokenError::Running),
            Some(ticket) if ticket.is_expired(now) => Err(TokenError::Expired),
            Some(ticket) => Ok(ticket),
        }
    }
}

pub(crate) fn after(now: Timestamp, span: SignedDuration) -> Timestamp {
    now.checked_add(span).unwrap_or(Timestamp::MAX)
}

/// Random hexadecimal digits, two for each of `BYTES`.
pub fn random_hex<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the operating system gives random bytes");
    hex::encode(bytes)
}
