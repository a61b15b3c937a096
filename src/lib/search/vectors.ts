// A vector is stored twice: one byte for each dimension, and its signs, one bit for each. A search scans the signs,
// which are small enough to keep in memory, and compares the bytes of only the nearest.

/** Scales a vector to bytes. Its direction, which is all that counts, hardly changes. */
export function toBytes(vector: ArrayLike<number>): Uint8Array {
  const numbers = Array.from(vector);
  const largest = numbers.reduce((most, each) => Math.max(most, Math.abs(each)), 0) || 1;
  return new Uint8Array(Int8Array.from(numbers, (each) => Math.round((127 * each) / largest)).buffer);
}

/** One bit for each dimension, padded to whole 32-bit words. */
export function toSigns(vector: ArrayLike<number>): Uint8Array {
  const signs = new Uint8Array(4 * Math.ceil(vector.length / 32));
  for (let at = 0; at < vector.length; at++) if (vector[at]! > 0) signs[at >> 3]! |= 1 << (at & 7);
  return signs;
}

/** The cosine of the angle between a vector and the result of `toBytes`. */
export function cosine(vector: Float32Array, bytes: Uint8Array): number {
  const other = new Int8Array(bytes.buffer, bytes.byteOffset, bytes.length);
  let product = 0;
  let squares = 0;
  let otherSquares = 0;
  for (let at = 0; at < vector.length; at++) {
    product += vector[at]! * other[at]!;
    squares += vector[at]! * vector[at]!;
    otherSquares += other[at]! * other[at]!;
  }
  return product ? product / Math.sqrt(squares * otherSquares) : 0;
}

function countBits(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

/** The signs of several vectors, one after another. */
export interface SignBlock {
  hashes: string[];
  signs: Int32Array;
}

const toWords = (parts: Uint8Array[]) => new Int32Array(new Uint8Array(Buffer.concat(parts)).buffer);

export function toSignBlock(vectors: { hash: string; signs: Uint8Array }[]): SignBlock {
  return { hashes: vectors.map(({ hash }) => hash), signs: toWords(vectors.map(({ signs }) => signs)) };
}

function differingBits({ hashes, signs }: SignBlock, wanted: Int32Array, tally: Uint32Array): Uint32Array {
  const distances = new Uint32Array(hashes.length);
  for (let row = 0, at = 0; row < distances.length; row++) {
    let distance = 0;
    for (let word = 0; word < wanted.length; word++) distance += countBits(signs[at++]! ^ wanted[word]!);
    distances[row] = distance;
    tally[distance]!++;
  }
  return distances;
}

/** The hashes of the `count` vectors whose signs differ least from those of `vector`, in no order. */
export function nearestBySigns(blocks: SignBlock[], vector: Float32Array, count: number): string[] {
  const wanted = toWords([toSigns(vector)]);
  const tally = new Uint32Array(32 * wanted.length + 1);
  const distances = blocks.map((block) => differingBits(block, wanted, tally));
  // All that are nearer than `cutoff` are taken, and `room` of those at it.
  let cutoff = 0;
  let room = count;
  while (cutoff < tally.length && tally[cutoff]! < room) room -= tally[cutoff++]!;
  const nearest: string[] = [];
  for (const [index, { hashes }] of blocks.entries()) {
    const ofBlock = distances[index]!;
    for (let row = 0; row < ofBlock.length; row++) {
      if (ofBlock[row]! < cutoff || (ofBlock[row] === cutoff && room-- > 0)) nearest.push(hashes[row]!);
    }
  }
  return nearest;
}
