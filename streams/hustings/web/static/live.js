// Follows the server, and says how things stand: what is down, and how old the figures are.

const RETRY_MS = 1000;
const LOST = { state: "Reconnecting", problems: ["The server cannot be reached, so this page is not being updated."] };
let condition = { state: "Loading", problems: [] };

function age(time) {
  const minutes = Math.floor((Date.now() - time) / 60_000);
  const [count, unit] = minutes < 120 ? [minutes, "minute"] : minutes < 2880 ? [minutes / 60, "hour"] : [minutes / 1440, "day"];
  return minutes < 0 ? "" : ` (${minutes ? new Intl.RelativeTimeFormat("en").format(-Math.floor(count), unit) : "just now"})`;
}

function showCondition(change) {
  const { state, problems, last_record } = Object.assign(condition, change);
  const time = last_record && new Date(last_record);
  const spelt = time?.toLocaleString("en-GB", { dateStyle: "long", timeStyle: "short", timeZone: "UTC" });
  replaceIfChanged(byId("state"), state, () => [state]);
  replaceIfChanged(byId("problems"), problems, () => problems.map((text) => element("p", {}, text)));
  byId("age").textContent = time ? `The figures hold records up to ${spelt} UTC${age(time)}.` : "";
  document.body.dataset.condition = problems.length ? "failing" : state === "Live" ? "live" : "";
}

// A browser gives up on a stream that is answered with an error, such as a proxy's 502.
function follow(after) {
  const events = new EventSource(served(`api/events${after ? `?${new URLSearchParams({ after })}` : ""}`));
  events.addEventListener("update", ({ data, lastEventId }) => {
    after = lastEventId || after;
    const { loaded, ...change } = JSON.parse(data);
    showCondition(loaded ? change : { ...change, last_record: condition.last_record });
    if (loaded) refresh({ anew: true });
  });
  events.addEventListener("alert", ({ data, lastEventId }) => {
    after = lastEventId;
    const { headline, label } = JSON.parse(data);
    const onclick = () => byId("news").replaceChildren();
    const link = element("a", { href: "#alerts", onclick }, `New alert: ${headline}`, element("small", {}, label));
    byId("news").replaceChildren(link, element("button", { onclick, ariaLabel: "Dismiss" }, "×"));
  });
  events.onerror = () => {
    events.close();
    showCondition(LOST);
    setTimeout(follow, RETRY_MS, after);
  };
}

if (contents.documents) refresh();
else {
  byId("headline").textContent = "Loading";
  setInterval(showCondition, 10_000);
  showCondition();
  follow();
}
