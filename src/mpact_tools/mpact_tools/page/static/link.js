// The page's two sockets. Stop has its own, so that nothing is ever ahead of it.

const POLL_MS = 50;
const RECONNECT_MS = 500;
const SILENT_MS = 2000;

/** Keeps a socket open for good, and returns a function that sends if it can. */
export function keepOpen(path, onOpen, onMessage, onClose = () => {}) {
  let socket;
  function open() {
    socket = new WebSocket(location.origin.replace("http", "ws") + path + location.search); // with any token
    socket.onopen = onOpen;
    socket.onmessage = (event) => onMessage(JSON.parse(event.data));
    socket.onclose = () => {
      onClose();
      setTimeout(open, RECONNECT_MS);
    };
  }
  open();
  return (message) => {
    const isOpen = socket.readyState === WebSocket.OPEN;
    if (isOpen) socket.send(JSON.stringify(message));
    return isOpen;
  };
}

export class Link {
  /** "connecting", "live", "silent" (the robot does not answer) or "lost" (nor does the server). */
  state = "connecting";
  /** How many Stops the server has heard, from all tabs. */
  stopPresses = 0;
  #stopsPressed = 0;
  #stopsConfirmed = 0;
  #isOthersStopPending = false;

  /** `onNews` gets what has changed and the replies to this tab, also when only `state` has. */
  constructor(onNews) {
    let silence, nextPoll;
    let wasLive = false;
    const lose = () => {
      this.state = "lost";
      onNews({}, []);
    };
    const poll = () => {
      clearTimeout(nextPoll);
      clearTimeout(silence);
      silence = setTimeout(lose, SILENT_MS);
      this.send({ do: "poll" });
    };
    const hear = (news) => {
      clearTimeout(silence);
      nextPoll = setTimeout(poll, POLL_MS);
      wasLive ||= news.is_live;
      const notLive = wasLive ? "silent" : "connecting";
      this.state = news.is_live ? "live" : notLive;
      this.#isOthersStopPending = news.is_stopping;
      this.stopPresses = news.stop_presses;
      onNews(news.changed, news.replies);
    };
    this.send = keepOpen("/orders", poll, hear, lose);

    const confirm = (press) => {
      this.#stopsConfirmed = press;
      onNews({}, []);
    };
    const repeat = () => this.#isOwnStopPending && sendStop(this.#stopsPressed);
    const sendStop = keepOpen("/stop", repeat, confirm);
    this.stop = () => {
      sendStop(++this.#stopsPressed);
      onNews({}, []);
    };
  }

  get isStopping() {
    return this.#isOwnStopPending || (this.#isOthersStopPending && this.state !== "lost");
  }

  get #isOwnStopPending() {
    return this.#stopsConfirmed < this.#stopsPressed;
  }
}
