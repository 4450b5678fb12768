//! From prose and code to the words that `recall` matches. SQLite stems them.

/// They say nothing about which session is meant.
const FILLER: &str = "a about after again against all already also an and any anybody anyone anything are around \
    as at be because been before being between but by can could did didn do does doesn don done during earlier else \
    ever every for from get gets got had has have he her here him his how i if in into is isn it its just know last \
    let like me my no not now of off on once one only or other our out over past please previous previously s see \
    session sessions she should so some somebody someone something still such t tell than that the their them then \
    there these they thing things this those to too up us very was wasn way we were what when where whether which \
    while who whom why will with would you your";

/// Everyday words, with which any question may be put. They count for less, and do not say what it is about.
const COMMON: &str = include_str!("vocabulary/everyday.txt");

/// On each line, words that programmers use for one another.
const KINDRED: &str = include_str!("vocabulary/kindred.txt");

/// The second half of a verb that is also written as one word, as in "time out" and "sign in".
const PARTICLES: [&str; 7] = ["back", "down", "in", "off", "on", "out", "up"];

fn is_ideograph(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{0e00}'..='\u{0e7f}' | '\u{ac00}'..='\u{d7af}')
}

/// A text's words in order, in lower case: `clockSkew` and `CLOCK_SKEW` are two. Scripts without spaces give pairs.
fn parts(text: &str) -> Vec<String> {
    let mut parts = Vec::new();
    for run in text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty()) {
        let run: Vec<char> = run.chars().collect();
        let mut start = 0;
        for at in 1..=run.len() {
            let (before, lower_follows) = (run[at - 1], run.get(at + 1).is_some_and(|next| next.is_lowercase()));
            let starts_word = |c: &char| {
                is_ideograph(*c) != is_ideograph(before)
                    || (c.is_uppercase() && (before.is_lowercase() || lower_follows))
            };
            if run.get(at).is_none_or(starts_word) {
                let word = &run[std::mem::replace(&mut start, at)..at];
                let width = if is_ideograph(before) { word.len().min(2) } else { word.len() };
                parts.extend(word.windows(width).map(|word| String::from_iter(word).to_lowercase()));
            }
        }
    }
    parts
}

/// Two words as one, whatever the first one's ending: "timing out" gives "timeout" among others.
fn joinings(first: &str, second: &str) -> Vec<String> {
    let mut stems = vec![first.to_owned()];
    if PARTICLES.contains(&second) {
        for stem in ["s", "ed", "ing"].iter().filter_map(|ending| first.strip_suffix(ending)) {
            let undoubled = stem.strip_suffix(|c| stem.ends_with(&format!("{c}{c}")));
            stems.extend([stem.to_owned(), format!("{stem}e"), undoubled.unwrap_or(stem).to_owned()]);
        }
    }
    stems.iter().map(|stem| format!("{stem}{second}")).collect()
}

/// What a text is found by: its words, its identifiers whole, and its verbs joined with their particles.
pub fn words(text: &str) -> Vec<String> {
    let mut words = parts(text);
    let joined = words
        .windows(2)
        .filter(|pair| PARTICLES.contains(&pair[1].as_str()))
        .flat_map(|pair| joinings(&pair[0], &pair[1]));
    let joined: Vec<_> = joined.collect();
    let identifiers =
        text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').map(parts).filter(|parts| parts.len() > 1);
    words.extend(joined.into_iter().chain(identifiers.map(|parts| parts.concat())));
    words
}

/// One word of a question, and all that may stand for it.
#[derive(Debug)]
pub struct QueryWord {
    pub word: String,
    pub common: bool,
    /// It has a capital letter, and starts no sentence.
    pub is_name: bool,
    pub spellings: Vec<String>,
    pub kindred: Vec<&'static str>,
}

pub fn query_words(question: &str) -> Vec<QueryWord> {
    let listed = |list: &str, word: &str| list.split_whitespace().any(|listed| listed == word);
    let (parts, names) = (parts(question), names(question));
    let mut query_words: Vec<QueryWord> = Vec::new();
    for (at, word) in parts.iter().enumerate().filter(|(_, word)| !listed(FILLER, word)) {
        if query_words.iter().any(|known| known.word == *word) {
            continue;
        }
        // The stemmer keeps "deploy" and "deployment" apart.
        let noun = word.strip_suffix("ment").or(word.strip_suffix("ments")).filter(|verb| verb.len() > 4);
        let mut spellings = vec![word.clone(), noun.map_or_else(|| format!("{word}ment"), String::from)];
        spellings.extend(parts.get(at + 1).into_iter().flat_map(|next| joinings(word, next)));
        spellings.extend(parts[..at].last().map(|previous| format!("{previous}{word}")));
        let is_form_of = |base: &str| spellings.iter().any(|word| same_root(word, base));
        let kindred =
            KINDRED.lines().filter(|group| group.split(' ').any(is_form_of)).flat_map(|group| group.split(' '));
        query_words.push(QueryWord {
            word: word.clone(),
            // A user or a finder is no form of an everyday verb.
            common: COMMON
                .split_whitespace()
                .any(|base| word == base || (same_root(word, base) && !word.ends_with("er"))),
            is_name: names.contains(word),
            kindred: kindred.collect(),
            spellings,
        });
    }
    query_words
}

fn names(question: &str) -> Vec<String> {
    let spaced: Vec<_> = question.split_whitespace().collect();
    let is_name = |pair: &&[&str]| !pair[0].ends_with(['.', '?', '!', ':']) && pair[1].contains(char::is_uppercase);
    spaced.windows(2).filter(is_name).flat_map(|pair| parts(pair[1])).collect()
}

fn same_root(word: &str, base: &str) -> bool {
    let is_base = |stem: &str, ending: &str| match base.strip_prefix(stem) {
        Some(rest) => matches!(rest, "" | "e") || (rest == "y" && ending.starts_with('i')),
        // As in "stopped".
        None => stem.strip_prefix(base).is_some_and(|rest| rest.len() == 1 && base.ends_with(rest)),
    };
    let endings = ["s", "es", "ies", "ed", "ied", "ing", "ly", "er", "ier", "ness"];
    word == base
        || endings
            .iter()
            .any(|ending| word.strip_suffix(ending).is_some_and(|stem| stem.len() > 1 && is_base(stem, ending)))
}
