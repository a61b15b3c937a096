// The tokenizer first splits text into words, numbers, runs of symbols and runs of space, and most of those are one
// token. This follows that split. The costs were fitted to o200k's counts of prose, code and data in 15 languages.
const COST = {
  /** A word, with the space before it. */
  word: 0.89,
  /** A word straight after a lone symbol, which often shares its token. */
  gluedWord: 0.55,
  /** Each letter of a word after its ninth. */
  longWordLetter: 0.29,
  /** A pair of letters that English seldom has, as in base64. */
  oddPair: 0.66,
  /** A capital after a capital. */
  capital: 0.14,
  repeatedLetter: 0.13,
  accent: 0.38,
  /** A run of symbols; then each after its second; and a symbol or space that repeats the one before. */
  symbols: 0.99,
  laterSymbol: 0.35,
  repeat: 0.07,
  /** The runs of JSON, such as `":{"`, are mostly one token. */
  besideQuote: 0.07,
  commonHan: 0.7,
  /** Every second common character in a row, which may make a word with the one before. */
  joinedHan: 0.49,
  han: 1.5,
  kana: 0.63,
  hangul: 0.75,
  cyrillic: 0.28,
  /** Greek, Arabic, the scripts of India, Thai and the like. */
  letter: 0.4,
  /** Wide punctuation, arrows, box drawing, and each half of an emoji. */
  sign: 1,
  rare: 2.5,
};

/** For each letter from a to z, those that usually follow it. */
const FOLLOWERS = (
  "bcdfgijklmnprstuvwy aeijlorsuy acehiklorstu abdeilorsu abcdefgiklmnopqrstvwxy aefilortu aehilnrstu aeiortu " +
  "abcdefgklmnoprstvz eisv aeis adefilopstuy abdegilmopsu acdefgiklnopstuvy abcdefgiklmnoprstuvw adeilmoprstuy lu " +
  "acdefgiklmnorstuvy acehilopqrstuvy acehilmoprstuwxy abcdegilmnprst aegio aehinorsw cept enoprst e"
)
  .split(" ")
  .map((letters) => [...letters].reduce((bits, letter) => bits | (1 << (letter.charCodeAt(0) & 31)), 0));

/** The Chinese characters that are in the most two-character tokens. */
const COMMON =
  "一丁万三上下不与专世业东严个中丰为主举久么义之乐九也习书买乱了予争事二于云五亚些交产享京人亿什今介仕" +
  "他付代以们件价任份企伊休众优会传伦位低住体何作你使例供依価便保信修俺倍候倫值假做停健偷像儿元充先克免" +
  "兑党入全八公六共关其具典养内円册写军农冠决况准几凤凰出击函分划列则创删利别到制刷前力办功加务动助势動" +
  "務募包化北区医十升午华协卓单南博卡印即历原去县参又及友双反发取受变口古句另只可台史右号司合同名后吗否" +
  "吧听启告员周命和咨品哈响員哥哪售商問啪善喜噜器四回因团围国图圖在地场址坚坛型城域培基堂報場境增士声売" +
  "处备复外多夜大天太夫央失头奇奖套女奶好如妇妈妹妻始姐姑委娱婆婷媒媽子字存学孩宁安完官定宝实审客宣家容" +
  "宾密富察对导対将小少尔尤就尺尼局展属山川州工左巧己已市布师師常幕平年幸广庆序库应底店府度康建开弊式引" +
  "强当录形彩影待很律後得微心必志応快态怎思性总息悠您情惠想意愛感戏成我战截户房所手才打执扫批找承技投护" +
  "报担拍招择括持挂指按捕换据授排接控推描提搜播操支收改攻放政故效教数整文料断斯新方施旅旗无日早时明易星" +
  "映春昨是显時晚普智暂更最月有朋服期未本术机杀权材束条来板极构析林果染查标校样核根格案检棋業概様模次欢" +
  "欧款歌止正此步死段每比毛民气水永求江汽沙没河治法注洞洲活派流测济海消涉深添清港游湖源满漏演漫潮澳激点" +
  "热無然照熟爰爱爸爽片版牌牛物特犯状狐狠猜玄率王玖玩环现球理琪生用由申电男画界留略畫疗病発登白百的皇益" +
  "监盘盟目直相看真着知码研破确碰示社神票禁福私种科秘积称程稳稿究空突立站竞章符第等答策签简算管篮米类精" +
  "系素索紹網線红约级纪线组细织终绍经绑结给络统续维综编网置美老考者而职联聞肖股育胆能脑腾自至致航艇色节" +
  "苏英苹范草荐获菜营葡蕉藏藝虎蛋蛛蜘融行術表装裸西要視观规视觉解言記設評說論警计订认训议讯记许论设访诀" +
  "证评识诉试话询详语误说请读课调谢谱象豹販費資質财责败账质购贴费资赌赔赚赛赢走起超足跑路身載车转软载辆" +
  "辑输达过迎运近返还这进违连述追退送选透途通速造道遮邀那邮部都配采释里重量金钟钱银链销锋错键长門開間门" +
  "问间闻阅队阳附际陆降限院除险随集電需露霸青非靠面革韩音頻類页项预领频题额飞餐首香马验骗體高鱼麻黄黑龙";

const [LOWER, UPPER, ACCENT, DIGIT, SYMBOL, SPACE, NEWLINE, COMMON_HAN] = [1, 2, 3, 4, 5, 6, 7, 8] as const;

const KINDS = new Uint8Array(0x10000)
  .fill(SYMBOL, 0, 0x80)
  .fill(DIGIT, 0x30, 0x3a)
  .fill(UPPER, 0x41, 0x5b)
  .fill(LOWER, 0x61, 0x7b)
  .fill(ACCENT, 0xc0, 0x250)
  .fill(ACCENT, 0x1e00, 0x1f00);
KINDS[0x09] = KINDS[0x20] = SPACE;
KINDS[0x0a] = KINDS[0x0d] = NEWLINE;
for (const character of COMMON) KINDS[character.charCodeAt(0)] = COMMON_HAN;

const QUOTE = 0x22;

function costOfLaterSymbol(code: number, previous: number): number {
  if (code === previous) return COST.repeat;
  return code === QUOTE || previous === QUOTE ? COST.besideQuote : COST.laterSymbol;
}

function costOfOther(code: number): number {
  if (code >= 0x4e00 && code < 0xa000) return COST.han;
  if (code >= 0x3040 && code < 0x3100) return COST.kana;
  if (code >= 0xac00 && code < 0xd7b0) return COST.hangul;
  if (code >= 0x400 && code < 0x530) return COST.cyrillic;
  if (code >= 0x370 && code < 0x1100) return COST.letter;
  return (code >= 0x3100 && code < 0xac00) || (code >= 0xe000 && code < 0xfe00) ? COST.rare : COST.sign;
}

/**
 * Estimates the o200k token count of a text, without a tokenizer.
 *
 * @example
 * if (estimateTokens(text) > 4000) text = headTokens(text, 4000);
 */
export function estimateTokens(text: string): number {
  let tokens = 0;
  let before: number = NEWLINE;
  let previous = 0;
  /** How many characters the current word, number or run has so far. */
  let run = 0;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    const kind = KINDS[code]!;
    if (kind === LOWER || kind === UPPER || kind === ACCENT) {
      if (code === previous && run > 2) tokens += COST.repeatedLetter;
      else if (before === UPPER || before === ACCENT || (before === LOWER && kind !== UPPER)) {
        if (++run > 9) tokens += COST.longWordLetter;
        if (kind === UPPER) tokens += COST.capital;
        if (kind === ACCENT) tokens += COST.accent;
        else if (before !== ACCENT && !(FOLLOWERS[(previous & 31) - 1]! & (1 << (code & 31)))) tokens += COST.oddPair;
      } else {
        tokens += before === SYMBOL && run === 1 ? COST.gluedWord : COST.word;
        run = 1;
      }
    } else {
      run = kind === before ? run + 1 : 1;
      if (kind === SPACE) {
        // One space joins what follows it; more are a token of their own.
        if (run === 2) tokens += 1;
        else if (run > 16) tokens += COST.repeat;
      } else if (kind === SYMBOL) {
        if (run === 1) tokens += COST.symbols;
        else if (run > 2) tokens += costOfLaterSymbol(code, previous);
        // A symbol that has taken the space before it no longer joins the word after it.
        if (before === SPACE) run++;
      } else if (kind === DIGIT) {
        if (run % 3 === 1) tokens += before === SPACE ? 2 : 1;
      } else if (kind === NEWLINE) {
        if (run > 1) tokens += run > 4 ? COST.repeat : 0;
        else if (before !== SYMBOL && previous !== 0x3002) tokens += 1;
      } else if (kind === COMMON_HAN) tokens += run % 2 ? COST.commonHan : COST.joinedHan;
      else tokens += costOfOther(code);
    }
    before = kind;
    previous = code;
  }
  return Math.ceil(tokens);
}
