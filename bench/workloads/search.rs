// A small search engine: threads index made-up documents and rank queries against them.
// Usage: search ROUNDS
use std::collections::{BTreeMap, BinaryHeap, HashMap, HashSet};
use std::{env, sync::mpsc, thread};

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }

    fn text(&mut self, words: usize) -> String {
        const SYLLABLES: [&str; 8] = ["Ka", "lo", "min", "Tor", "es", "quo", "bra", "nu"];
        let mut word = || (0..=self.below(4)).map(|_| SYLLABLES[self.below(8)]).collect();
        (0..words).map(|_| word()).collect::<Vec<String>>().join(" ")
    }
}

enum Query {
    Word(String),
    Both(Box<Query>, Box<Query>),
    Either(Box<Query>, Box<Query>),
}

impl Query {
    fn random(random: &mut Random, depth: u32) -> Box<Query> {
        Box::new(match if depth == 0 { 0 } else { random.below(4) } {
            0 => Query::Word(random.text(1).to_lowercase()),
            1 => Query::Both(Self::random(random, depth - 1), Self::random(random, depth - 1)),
            _ => Query::Either(Self::random(random, depth - 1), Self::random(random, depth - 1)),
        })
    }
}

#[derive(Default)]
struct Index(BTreeMap<String, HashMap<usize, u32>>);

impl Index {
    fn add(&mut self, document: usize, text: &str) {
        for word in text.split_whitespace().map(str::to_lowercase) {
            *self.0.entry(word).or_default().entry(document).or_default() += 1;
        }
    }

    fn find(&self, query: &Query) -> HashSet<usize> {
        match query {
            Query::Word(word) => self.0.get(word).into_iter().flatten().map(|p| *p.0).collect(),
            Query::Both(left, right) => &self.find(left) & &self.find(right),
            Query::Either(left, right) => &self.find(left) | &self.find(right),
        }
    }
}

fn run_round(random: &mut Random) -> Vec<String> {
    let documents: Vec<String> = (0..100).map(|_| random.text(80)).collect();
    let mut index = Index::default();
    documents.iter().enumerate().for_each(|(number, text)| index.add(number, text));
    let mut pages = Vec::new();
    for _ in 0..40 {
        let found = index.find(&Query::random(random, 4));
        let ranked: BinaryHeap<_> = found.iter().map(|&d| (documents[d].len(), d)).collect();
        pages.push(format!("{:?}", ranked.into_sorted_vec()));
    }
    pages.sort();
    pages
}

fn main() {
    let rounds: f64 = env::args().nth(1).and_then(|n| n.parse().ok()).expect("ROUNDS");
    let (sender, receiver) = mpsc::channel();
    for number in 0..4 {
        let sender = sender.clone();
        let work = move || {
            let mut random = Random(number);
            (0..rounds.ceil() as usize).for_each(|_| sender.send(run_round(&mut random)).unwrap());
        };
        thread::Builder::new().name(format!("search-{number}")).spawn(work).unwrap();
    }
    drop(sender);
    println!("{} bytes", receiver.iter().flatten().map(|page| page.len()).sum::<usize>());
}
