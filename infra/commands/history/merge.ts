/** Merges sources that are each in order, holding one item of each. */
export async function* merged<T>(
  sources: AsyncIterator<T>[],
  compare: (one: T, other: T) => number,
): AsyncGenerator<T> {
  const heads: { item: T; source: AsyncIterator<T> }[] = [];
  const advance = async (source: AsyncIterator<T>): Promise<void> => {
    const { done, value: item } = await source.next();
    if (done) return;
    // The earliest is kept last, where it is cheap to take.
    heads.splice(heads.findLastIndex((head) => compare(head.item, item) > 0) + 1, 0, { item, source });
  };
  // Every first read settles before a failure is thrown, so that no source is left reading.
  const firsts = sources.map(advance);
  await Promise.allSettled(firsts);
  await Promise.all(firsts);
  while (true) {
    const head = heads.pop();
    if (!head) return;
    yield head.item;
    await advance(head.source);
  }
}
