//! A week of work, and what another assistant asks about it afterwards. `--nocapture` shows the score sheet.

mod replay;

use belay_testkit::wait_for;
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use self::replay::Week;

const MOST_TOKENS: usize = 600;

#[derive(Deserialize)]
struct Questions {
    question: Vec<Question>,
}

#[derive(Deserialize)]
struct Question {
    asks: String,
    #[serde(flatten)]
    call: Call,
    session: Option<String>,
    facts: Vec<String>,
    git: Vec<String>,
    git_facts: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Call {
    Recall(Value),
    SearchHistory(Value),
    WhatChanged(Value),
}

fn tokens(text: &str) -> usize {
    text.len().div_ceil(4)
}

fn holds(answer: &str, facts: &[String]) -> bool {
    facts.iter().all(|fact| answer.to_lowercase().contains(&fact.to_lowercase()))
}

impl Question {
    fn ask(&self, week: &Week) -> String {
        let (tool, arguments) = match &self.call {
            Call::Recall(arguments) => ("recall", arguments),
            Call::SearchHistory(arguments) => ("search_history", arguments),
            Call::WhatChanged(arguments) => ("what_changed", arguments),
        };
        let answer = week.world.text(tool, arguments.clone());
        // Where nothing fits, an assistant asks again with each subject that the answer quotes.
        let quoted = answer.split_once("ask with its words: ").and_then(|(_, rest)| rest.lines().next());
        let mut again = quoted.unwrap_or_default().split('"').skip(1).step_by(2).map(|it| week.world.recall(it));
        again.find(|answer| self.is_answered_by(week, answer)).unwrap_or_else(|| answer.clone())
    }

    fn is_answered_by_git(&self, answers: &str) -> bool {
        holds(answers, self.git_facts.as_ref().unwrap_or(&self.facts))
    }

    fn is_answered_by(&self, week: &Week, answer: &str) -> bool {
        // A session that `recall` tells in full opens a line; one that it only lists follows a dash.
        let before = if matches!(self.call, Call::Recall(_)) { "\n" } else { "" };
        let is_told =
            self.session.as_ref().is_none_or(|key| answer.contains(&format!("{before}{}", week.sessions[key])));
        is_told && holds(answer, &self.facts) && tokens(answer) <= MOST_TOKENS
    }

    fn comes_first(&self, week: &Week, answer: &str) -> bool {
        let first = week.sessions.iter().filter_map(|(key, id)| Some((answer.find(id)?, key))).min();
        first.map(|(_, key)| key) == self.session.as_ref()
    }

    /// The answers of `git_command`, up to the one that completes the facts.
    fn ask_git(&self, week: &Week) -> Vec<String> {
        let (commit, today) = (Regex::new(r"\b[0-9a-f]{7,40}\b").unwrap(), week.world.now().strftime("%F").to_string());
        let mut answers: Vec<String> = Vec::new();
        for command in &self.git {
            let id = answers.last().and_then(|last| commit.find(last)).map_or("HEAD", |id| id.as_str());
            let command = command.replace("ID", id).replace("TODAY", &today);
            answers.push(week.world.text("git_command", json!({ "command": command })));
            if self.is_answered_by_git(&answers.concat()) {
                break;
            }
        }
        answers
    }
}

#[test]
fn nine_in_ten_questions_about_a_week_get_a_short_right_answer() {
    let week = Week::replayed();
    let questions = toml::from_str::<Questions>(include_str!("questions.toml")).unwrap().question;
    wait_for("the index", || week.world.text("search_history", json!({ "text": "Postgres 16" })).contains("README.md"));

    let (mut right, mut recalls, mut first, mut spent) = (0, 0, 0, 0);
    let (mut git_right, mut git_calls, mut git_spent) = (0, 0, 0);
    let mut misses = String::new();
    println!("| question | right | tokens | right with git | calls | tokens |\n|---|---|---|---|---|---|");
    for question in &questions {
        let answer = question.ask(&week);
        let is_right = question.is_answered_by(&week, &answer);
        if !is_right {
            misses +=
                &format!("\n{} Wanted {:?} with {:?}:\n{answer}\n", question.asks, question.session, question.facts);
        }
        if matches!(question.call, Call::Recall(_)) {
            recalls += 1;
            first += usize::from(question.comes_first(&week, &answer));
        }
        right += usize::from(is_right);
        spent += tokens(&answer);

        let from_git = question.ask_git(&week);
        let (calls, from_git) = (from_git.len(), from_git.concat());
        let git_is_right = question.is_answered_by_git(&from_git);
        git_right += usize::from(git_is_right);
        git_calls += calls;
        git_spent += tokens(&from_git);
        let (asks, cost, git_cost) = (&question.asks, tokens(&answer), tokens(&from_git));
        println!("| {asks} | {is_right} | {cost} | {git_is_right} | {calls} | {git_cost} |");
    }
    let asked = questions.len();
    println!("| all {asked} | {right} | {spent} | {git_right} | {git_calls} | {git_spent} |");
    println!("{} sessions. recall put the right one first in {first} of {recalls}.\n{misses}", week.sessions.len());
    assert!(right * 10 >= asked * 9, "only {right} of {asked} are right");
}

#[test]
fn eight_in_ten_questions_about_what_never_happened_find_nothing() {
    let week = Week::replayed();
    wait_for("the index", || week.world.text("search_history", json!({ "text": "Postgres 16" })).contains("README.md"));
    let questions = [
        "When did we add a dark mode to the admin page?",
        "Why was the GraphQL gateway removed?",
        "Did anyone try gift cards in the checkout?",
        "What broke the Android push notifications?",
        "Have we moved the product images to a CDN?",
        "Who fixed the PDF invoices printing blank pages?",
        "Is there two-factor login by SMS?",
        "When did we translate the shop into French?",
        "Why does the recommendation model need a GPU?",
        "Was the Kafka consumer lagging behind?",
        "Did we shard the database by region?",
        "What happened to the loyalty points calculation?",
        "How did we fix the websocket chat disconnecting?",
        "Has the shipping label printer been integrated?",
        "Did customers ever get a wishlist?",
    ];
    let answers = questions.map(|question| week.world.recall(question));
    let found: Vec<_> = answers.iter().filter(|answer| !answer.starts_with("Nothing found")).collect();
    assert!(found.len() * 5 <= questions.len(), "{found:#?}");
}
