{
  const [width, height, left, top, bottom] = [520, 130, 52, 18, 18];
  const now = Number(document.getElementById("timelines").dataset.now);

  // Pairs of a time, counted from the one before, and an amount.
  const read = text => {
    const numbers = text.split(" ").filter(Boolean).map(Number);
    const points = [];
    for (let i = 0, time = 0; i < numbers.length; i += 2) points.push([time += numbers[i], numbers[i + 1]]);
    return points;
  };
  const show = (amount, of) => {
    if (of === "CPU") return amount < 1 ? `${Math.round(amount * 1000)}m` : `${+amount.toFixed(1)}`;
    return amount < 1 ? `${Math.round(amount * 1024)}Mi` : `${+amount.toFixed(1)}Gi`;
  };
  const date = time => new Date(time * 1000).toISOString().slice(5, 16).replace("T", " ");

  const draw = figure => {
    const {of} = figure.dataset;
    const [use, request, limit] = ["use", "request", "limit"].map(name => read(figure.dataset[name]));
    const start = Math.min(use[0]?.[0] ?? now, now - 1);
    // A point holds until the next, but an hour of use only for that hour.
    const hour = Math.min(3600, ...use.slice(1).map(([time], i) => time - use[i][0]));
    const steps = (points, longest = Infinity) => points
      .map(([from, amount], i) => [Math.max(from, start), Math.min(points[i + 1]?.[0] ?? now, from + longest, now), amount])
      .filter(([from, until, amount]) => until >= from && amount > 0);
    const series = {use: steps(use, hour), limit: steps(limit), request: steps(request)};
    const most = Math.max(1e-3, ...Object.values(series).flat().map(step => step[2]));
    const x = time => (left + (width - left) * (time - start) / (now - start)).toFixed(1);
    const y = amount => (height - bottom - (height - bottom - top) * amount / most).toFixed(1);
    const line = all => all.map(([from, until, amount], i) =>
      `${all[i - 1]?.[1] === from ? "L" : "M"}${x(from)} ${y(amount)}H${x(until)}`).join("");
    const area = all => all.map(([from, until, amount]) => `M${x(from)} ${y(0)}V${y(amount)}H${x(until)}V${y(0)}Z`).join("");
    figure.innerHTML = `<svg viewBox="0 0 ${width} ${height}" role="img" aria-label="${of} over time">
      <path class="of-axis" d="M${left} ${y(0)}H${width}M${left} ${y(most)}H${width}"/>
      <path class="of-use" d="${area(series.use)}"/>
      <path class="of-request" d="${line(series.request)}"/><path class="of-limit" d="${line(series.limit)}"/>
      <text x="${left}" y="11">${of}</text>
      <text x="${left - 6}" y="${y(most)}" dy="4" text-anchor="end">${show(most, of)}</text>
      <text x="${left - 6}" y="${y(0)}" text-anchor="end">0</text>
      <text x="${left}" y="${height - 3}">${date(start)}</text>
      <text x="${width}" y="${height - 3}" text-anchor="end">${date(now)} UTC</text></svg>`;
  };

  const cards = document.querySelectorAll(".timeline");
  const observer = new IntersectionObserver(entries => {
    for (const {target} of entries.filter(entry => entry.isIntersecting)) {
      observer.unobserve(target);
      target.querySelectorAll("figure").forEach(draw);
    }
  }, {rootMargin: "600px"});
  // The first are drawn at once, so that a small report can be printed.
  cards.forEach((card, i) => i < 50 ? card.querySelectorAll("figure").forEach(draw) : observer.observe(card));
  document.getElementById("filter").addEventListener("input", ({target}) => {
    const words = target.value.toLowerCase().split(/\s+/);
    for (const card of cards) {
      const text = `${card.firstChild.textContent} ${card.dataset.words}`.toLowerCase();
      card.hidden = !words.every(word => text.includes(word));
    }
  });
}
