// Finds nodes by label, URL, name or biography, whatever the case and the accents.

// Letters that Unicode does not split into a base and an accent.
const PLAIN_LETTERS = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" };

function folded(text) {
  const lower = text.toLowerCase();
  if (!/[^\0-~]/.test(lower)) return lower;
  return lower
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, "")
    .replace(/[ßæœøłđıς]/g, (letter) => PLAIN_LETTERS[letter]);
}

function wordsOf(query) {
  return folded(query)
    .split(/\s+/)
    .map((word) => word.replace(/^@/, ""))
    .filter(Boolean);
}

function hasAll(text, words) {
  return words.every((word) => text.includes(word));
}

class Search {
  constructor(graph) {
    this.graph = graph;
    this.labels = graph.labels.map((label) => folded(label).replace(/^@/, "").replace(/\s/g, " "));
    const columns = ["name", "bio"].map((name) => graph.attributes.get(name)).filter(Boolean);
    this.texts = this.labels.map((label, node) =>
      folded([label, graph.address(node), ...columns.map((column) => column[node])].join(" ")),
    );
  }

  // The best first: the whole label, its start, a part of it, then the rest. Ties go by links.
  find(query) {
    const words = wordsOf(query);
    const phrase = words.join(" ");
    const typed = query.trim();
    const isUrl = typed.includes("://");
    const tiers = [[], [], [], []];
    for (const node of this.graph.ranked) {
      const label = this.labels[node];
      const url = isUrl ? this.graph.url(node) : "";
      if (label === phrase || url === typed || this.graph.ids[node] === typed) tiers[0].push(node);
      else if (hasAll(this.texts[node], words) || url.startsWith(typed)) {
        tiers[label.startsWith(phrase) ? 1 : hasAll(label, words) ? 2 : 3].push(node);
      }
    }
    return [].concat(...tiers);
  }
}
