// Pages and updates in any order, each of which may be late. Returns the first gap or repeat.
async () => {
  const { TimelineReader } = await import("/static/core/timeline_reader.js");
  let seed = 1,
    head = 500,
    told = 500;
  const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const between = (after, last) =>
    Array.from({ length: last - after }, (_, i) => ({ seq: after + i + 1 }));
  const late = [];
  const call = (method, { after = 0, before = head + 1, limit, oldest }) => {
    const all = between(after, before - 1);
    const page = {
      items: oldest ? all.slice(0, limit) : all.slice(-limit),
      more: all.length > limit,
      head,
    };
    return new Promise((resolve) => late.push(() => resolve(page)));
  };
  const reader = new TimelineReader(call, () => {});
  reader.resume();
  await late.pop()();
  const steps = [
    () => (head += below(5) ? below(4) : below(300)),
    () => reader.take({ items: between(told, head), marks: [], seq: (told = head) }),
    () => late.splice(below(late.length || 1), 1)[0]?.(),
    () => late.shift()?.(),
    () => reader.feed.hasOlder && reader.loadOlder(),
    () => reader.feed.hasNewer && reader.loadNewer(),
    () => reader.follow(!reader.feed.hasNewer && below(2) === 0),
    () =>
      below(4) || (below(2) ? reader.show(Math.max(1, head - below(400))) : reader.showLatest()),
  ];
  for (let step = 0; step < 20000; step++) {
    steps[below(steps.length)]();
    for (let tick = 0; tick < 4; tick++) await null;
    const { items, hasNewer } = reader.feed;
    const isBehind = !hasNewer && items.at(-1).seq < told;
    if (isBehind || items.some(({ seq }, i) => seq !== items[0].seq + i))
      return { step, told, items };
  }
  return "whole";
};
