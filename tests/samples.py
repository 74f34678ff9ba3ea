"""Small datasets of our own, in the real formats and with their traps."""

import csv
import itertools
import json
import random

import pandas as pd

TOPICS = [
    ["river", "water", "boat", "fish", "shore", "lake", "reed", "stream"],
    ["money", "loan", "debt", "cash", "rate", "fund", "coin", "price"],
    ["song", "piano", "choir", "tune", "drum", "band", "note", "flute"],
    ["wheat", "farm", "barn", "plough", "crop", "soil", "seed", "sheep"],
]
WORDS = [word for topic in TOPICS for word in topic]
LEMMAS = ["bank", "bar", "pitch", "yield", "stock"]


def generate_topic_text(documents, seed=0):
    """Each document keeps to a topic, and a sentence walks through that topic's words in order."""
    rng = random.Random(seed)

    def make_sentence(topic):
        start = rng.randrange(8)
        return f"The {' '.join(topic[(start + n) % 8] for n in range(rng.randint(3, 7)))}."

    topics = (rng.choice(TOPICS) for _ in range(documents))
    return "\n\n".join(" ".join(make_sentence(topic) for _ in range(6)) for topic in topics) + "\n"


def write_dated_texts(directory, is_changed=True, seed=0):
    """Write a file for every fifth year. From 1900 on, `bank` goes with money, not with rivers.

    The name Jordan changes its topic too. `pitch` and `yield` never do.
    """
    rng = random.Random(seed)
    directory.mkdir()
    for year in range(1800, 2000, 5):
        is_later = int(is_changed and year >= 1900)
        lines = []
        for word, topic in 6 * [
            ("bank", is_later),
            ("Jordan", is_later),
            ("pitch", 2),
            ("yield", 3),
        ]:
            first, second, *others = rng.sample(TOPICS[topic], 5)
            lines.append(f"The {first} {second} {word} {' '.join(others)}.")
        lines += [f"The {' '.join(rng.sample(topic, 6))}." for topic in 12 * TOPICS]
        (directory / f"{year}_speech.txt").write_text("\n\n".join(lines) + "\n")
    return directory


def generate_pair_rows(lemmas=LEMMAS, seed=0):
    """Pairs of one topic are rated higher."""
    rng, rows = random.Random(seed), []
    for lemma in lemmas:
        usages = [
            (
                n % 3,
                "{} {} [[{}]] the {}".format(
                    *rng.sample(TOPICS[n % 3], 2), lemma, rng.choice(TOPICS[n % 3])
                ),
            )
            for n in range(6)
        ]
        for (topic1, text1), (topic2, text2) in itertools.combinations(usages, 2):
            rows.append(
                [
                    lemma,
                    "nv"[len(lemma) % 2],
                    text1,
                    text2,
                    1 + 2 * (topic1 == topic2) + rng.randrange(3) / 2,
                ]
            )
    return rows


def make_learnable_pairs():
    """Pairs on which a tiny transformer gains clearly: only the topic decides the rating."""
    rng, rows = random.Random(0), []
    for index in range(450):
        topics = rng.choice([(0, 0), (1, 1), (0, 1), (1, 0)])
        texts = (" ".join(rng.sample(TOPICS[topic], 4)) + " [[bank]]" for topic in topics)
        rows.append((f"w{index // 15}", "n", *texts, 4 if topics[0] == topics[1] else 1))
    return pd.DataFrame(rows, columns=["lemma", "pos", "sentence1", "sentence2", "rating"])


def write_rows(path, rows, **dialect):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as stream:
        csv.writer(stream, **dialect).writerows(rows)
    return path


def write_pairs(path, lemmas=LEMMAS, seed=0):
    return write_rows(
        path,
        [["lemma", "pos", "sentence1", "sentence2", "rating"], *generate_pair_rows(lemmas, seed)],
    )


def generate_triple_rows(split):
    """An attribute is true of the words of its topic. The splits share no attribute."""
    rng, rows = random.Random(split), {}
    for topic in TOPICS:
        for attribute in topic[2 * split : 2 * split + 2]:
            for word1, word2 in ((rng.choice(topic), rng.choice(WORDS)) for _ in range(8)):
                rows[word1, word2, attribute] = int(word2 not in topic)
                rows[word2, word1, attribute] = 0
    return [[*triple, label] for triple, label in rows.items()]


def write_task10(directory):
    for split, name in enumerate(
        ("training/train.txt", "training/validation.txt", "test/ref/truth.txt")
    ):
        write_rows(directory / name, generate_triple_rows(split))
    return directory


def remove_marks(text):
    start, plain = text.index("[["), text.replace("[[", "").replace("]]", "")
    return plain, start, text.index("]]") - 2


def write_usim_layout(directory):
    rows = generate_pair_rows()
    ids = {text: n for n, text in enumerate(dict.fromkeys(t for row in rows for t in row[2:4]), 1)}
    lemma_of = {text: row[0] for row in rows for text in row[2:4]}
    head = '<?xml version="1.0" ?>\n<corpus lang="english">\n'
    items = [
        f'<lexelt item="{lemma_of[text]}.n.v">\n<instance id="{n}">\n<context>&#8220 ; '
        + text.replace("[[", "<head>").replace("]]", "</head>")
        + " &amp; \xc2 .</context>\n</instance>\n</lexelt>\n"
        for text, n in ids.items()
    ]
    xml = directory / "Data/LexicalSubstitutions/sentences.xml"
    xml.parent.mkdir(parents=True)
    xml.write_bytes(
        f"{head}{items[0]}</corpus>{head}{''.join(items[1:])}</corpus>".encode("latin1")
    )
    ratings = [["lexsub_id1", "lexsub_id2", "judgment", "user_id", "lemma"]]
    for lemma, _, first, second, rating in rows:
        ratings += [
            [ids[first], ids[second], value, user, f"{lemma}.n"]
            for value, user in ((1, "A"), (rating, "avg"))
        ]
    write_rows(directory / "Markup/UsageSimilarity/usim.ratings", ratings)
    return directory


def write_usim_lines(directory):
    lines = [
        f"{remove_marks(text)[0]}\t{text.split().index(f'[[{lemma}]]')}\t{rating}\t{lemma}.{pos} 1"
        for lemma, pos, *texts, rating in generate_pair_rows()
        for text in texts
    ]
    directory.mkdir(parents=True)
    (directory / "usim_en.txt").write_text("\n".join(lines))
    return directory


def write_tempowic(directory):
    def make_tweet(text):
        return dict(zip(("text", "text_start", "text_end"), remove_marks(text), strict=True))

    rows = generate_pair_rows()
    records = [
        {"id": f"{n}-x", "word": r[0], "tweet1": make_tweet(r[2]), "tweet2": make_tweet(r[3])}
        for n, r in enumerate(rows)
    ]
    labels = [[f"{n}-x", int(row[4] > 2)] for n, row in enumerate(rows)]
    write_rows(directory / "data/train.labels.tsv", reversed(labels), delimiter="\t")
    (directory / "data/train.data.jl").write_text(
        "".join(json.dumps(record) + "\n" for record in records)
    )
    return directory


def write_dwug(directory, lemmas=LEMMAS, judged=True):
    for lemma in lemmas:
        rows = generate_pair_rows([lemma], seed=len(lemma))
        ids = {
            text: f"u{n}"
            for n, text in enumerate(dict.fromkeys(t for row in rows for t in row[2:4]))
        }
        uses = ["lemma\tgrouping\tidentifier\tcontext\tindexes_target_token"]
        for number, (text, name) in enumerate(ids.items()):
            plain, start, end = remove_marks(f'"{text}')  # a quotation mark that never closes
            uses.append(f"{lemma}_nn\t{1 + number // 3}\t{name}\t{plain}\t{start}:{end}")
        judgments = ["identifier1\tidentifier2\tjudgment"]
        for _, _, first, second, rating in rows:
            judgments += [
                f"{ids[first]}\t{ids[second]}\t{int(rating)}",
                f"{ids[second]}\t{ids[first]}\t0",
            ]
        (lemma_directory := directory / "data" / f"{lemma}_nn").mkdir(parents=True)
        (lemma_directory / "uses.csv").write_text("\n".join(uses) + "\n")
        if judged:
            (lemma_directory / "judgments.csv").write_text("\n".join(judgments) + "\n")
    return directory


def write_wordnet(directory, neighbour_count=1):
    """A synset for each word, whose gloss names `neighbour_count` words of its topic.

    The first word of a topic is the hypernym of the others.
    """
    directory.mkdir(parents=True)
    for pos in ("noun", "verb", "adj", "adv"):
        for name in (f"index.{pos}", f"data.{pos}", f"{pos}.exc"):
            (directory / name).write_text("")
    (directory / "lexnames").write_text("00\tnoun.Tops\t1\n")
    width, data, index = 200, "", []
    for number, word in enumerate(WORDS):
        topic = TOPICS[number // 8]
        pointer = f"001 @ {number // 8 * 8 * width:08} n 0000" if number % 8 else "000"
        neighbours = [f"{topic[(number + 1 + step) % 8]}s" for step in range(neighbour_count)]
        examples = f'"the {word} of {topic[0]}s"; "one more {word}"'
        gloss = f"a thing near {' '.join(neighbours)}; {examples}"
        data += f"{number * width:08} 00 n 01 {word} 0 {pointer} | {gloss}".ljust(width - 1) + "\n"
        index.append(f"{word} n 1 0 1 0 {number * width:08}\n")
    (directory / "data.noun").write_text(data)
    (directory / "index.noun").write_text("".join(sorted(index)))
    (directory / "index.noun").chmod(0o664)  # as under a shared umask, which NLTK refuses
    return directory
