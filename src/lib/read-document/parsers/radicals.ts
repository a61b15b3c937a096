// Many Chinese fonts draw a radical and the character that looks like it with one glyph, and a PDF then names the
// radical. No search would find such a word.

/** Pairs of a radical and its character, where Unicode's normal form gives none, or only the traditional one. */
const PAIRS =
  "⺠民⻁虎⻄西⻅见⻆角⻉贝⻋车⻑長⻓长⻔门⻘青⻙韦⻚页⻛风⻜飞⻝食⻢马⻣骨⻤鬼⻥鱼⻦鸟⻧卤⻨麦⻩黄⻪黾⻫斉⻬齐⻭歯⻮齿⻯竜⻰龙⻱龜⻲亀⼾户";

export function replaceRadicals(text: string): string {
  return text.replace(/[\u2e80-\u2fdf\uf900-\ufaff]/g, (radical) => {
    const index = PAIRS.indexOf(radical);
    return index < 0 ? radical.normalize("NFKC") : PAIRS[index + 1]!;
  });
}
