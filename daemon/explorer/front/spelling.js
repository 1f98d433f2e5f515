// From what a reader types to a report's words. The rules are those of the store's tokenizer, for one term.

const LETTERS = String.raw`[\p{L}\p{M}\p{N}]+(?:(?:_+|\u200c|\u200d)[\p{L}\p{M}\p{N}]+)*`;
const EMOJI = String.raw`\p{Extended_Pictographic}\p{Emoji_Modifier}?`;
const WORD = new RegExp(
  [
    String.raw`(?:\p{L}\.){2,}(?![\p{L}\p{N}])`,
    String.raw`[#@]?${LETTERS}(?:(?:['&]|(?<=\d)[.,](?=\d))${LETTERS})*`,
    String.raw`\p{Regional_Indicator}{2}`,
    String.raw`(?![©®])${EMOJI}(?:\u200d${EMOJI})*`,
  ].join("|"),
  "gu",
);
const INVISIBLE = /\u00ad|\u2060|\ufeff|\ufe0e|\ufe0f/g;
// The marks of Hebrew and Arabic, but for the hamza and the madda, and the stroke that stretches a word.
const VOWEL_MARKS = /\u0640|(?![\u0653-\u0655])(?=\p{Mn})[\u0590-\u06ff]/gu;

/** @param {string} typed @param {ReportData["tokenizer"]} tokenizer */
export function termOf(typed, tokenizer) {
  let text = typed.trim();
  if (!tokenizer.pretokenized) {
    text = text.replaceAll("™", " ").replace(/[‘’ʼ]/g, "'").replace(INVISIBLE, "").normalize("NFKC");
    // That normal form splits a vowel of Thai, and one of Lao.
    text = text.replaceAll("\u0e4d\u0e32", "\u0e33").replaceAll("\u0ecd\u0eb2", "\u0eb3");
  }
  if (tokenizer.strips_vowel_marks) text = text.replace(VOWEL_MARKS, "");
  if (!tokenizer.keep_case) {
    text = (tokenizer.turkish_case ? text.replaceAll("I", "ı") : text).replaceAll("İ", "i").toLowerCase();
  }
  return (text.match(tokenizer.pretokenized ? /\S+/g : WORD) ?? []).join("_");
}

/**
 * How many letters must be added, dropped, changed or swapped.
 * @param {string} from @param {string} to
 */
function slipsBetween(from, to) {
  const table = [Array.from({ length: to.length + 1 }, (_, place) => place)];
  for (let row = 1; row <= from.length; row++) {
    table.push([row]);
    for (let column = 1; column <= to.length; column++) {
      const isSwap =
        row > 1 && column > 1 && from[row - 1] === to[column - 2] && from[row - 2] === to[column - 1];
      table[row][column] = Math.min(
        table[row - 1][column] + 1,
        table[row][column - 1] + 1,
        table[row - 1][column - 1] + (from[row - 1] === to[column - 1] ? 0 : 1),
        isSwap ? table[row - 2][column - 2] + 1 : Number.POSITIVE_INFINITY,
      );
    }
  }
  return table[from.length][to.length];
}

/**
 * Up to three words that a slip or two would turn into this one.
 * @param {string} term @param {string[]} words
 */
export function nearSpellings(term, words) {
  const most = term.length <= 4 ? 1 : 2;
  return words
    .filter((word) => Math.abs(word.length - term.length) <= most)
    .map((word) => ({ word, slips: slipsBetween(term, word) }))
    .filter(({ slips }) => slips <= most)
    .sort((first, second) => first.slips - second.slips)
    .slice(0, 3)
    .map(({ word }) => word);
}
