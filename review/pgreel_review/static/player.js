// Plays a stretch of a video: from its file if the browser can, otherwise from previews that the server encodes.

import { get, pictureUrl, request, url } from "./api.js";
import { failure, fill, h, icon, iconButton } from "./dom.js";
import { clock } from "./words.js";

const PREVIEW_S = 6;

const needsPreviews = new Set();
let muted = false;

export class Player {
  #video; // A row of reel.videos.
  #stretch;
  #playback;
  #media = null;
  #next = null; // The preview that follows, already loading.
  #part = null; // For a preview, the [start, end] of the video that it holds.
  #time = 0;
  #stop = Infinity;
  #turn = 0; // Counts requests to play, so that a late answer to an earlier one is dropped.
  #screen = h("div.screen", { onclick: () => this.toggle() });
  #clock = h("span.clock");
  #button = iconButton("play", "Play or pause", () => this.toggle());
  #sound = iconButton(muted ? "muted" : "sound", "Sound on or off", () => this.#mute());
  #badge = h("span.badge", { hidden: true, title: "This browser cannot play the file, so pgreel converts it" }, "preview");

  /** `onTime(seconds)` follows the playing. The player stops for good when `signal` aborts. */
  constructor(signal, onTime, ...controls) {
    this.onTime = onTime;
    this.element = h("div.player", null, this.#screen,
      h("div.transport", null, this.#button, this.#clock, this.#badge, controls, this.#sound,
        iconButton("expand", "Full screen", () => this.#screen.requestFullscreen())));
    const tick = () => {
      if (signal.aborted) return this.#clear();
      this.#follow();
      requestAnimationFrame(tick);
    };
    tick();
  }

  /** Play a shot or a moment, or stand at its start. Its keyframe shows until the video is there. */
  open(video, stretch, paused) {
    this.#clear();
    [this.#video, this.#stretch, this.#playback] = [video, stretch, null];
    fill(this.#screen, stretch.keyframe_id && h("img", { src: pictureUrl(stretch), alt: "" }));
    this.play(stretch.start_s, stretch.end_s, paused);
  }

  async play(start_s = this.#time, end_s = this.#stop, paused = false) {
    const turn = ++this.#turn;
    const { video_id: id, duration_s } = this.#video;
    this.#stop = end_s;
    this.#media?.pause();
    this.#show(Math.max(0, Math.min(start_s, duration_s - 0.05)));
    this.#screen.ariaBusy = "true";
    try {
      const playback = this.#playback ?? (await get(`videos/${id}/playback`));
      if (turn !== this.#turn) return;
      this.#playback = playback;
      const [media, part] = await this.#load(this.#video, this.#time);
      if (turn === this.#turn) this.#start(media, part, paused);
      else if (media !== this.#media) release(media);
    } catch (error) {
      if (turn !== this.#turn) return;
      this.#clear();
      fill(this.#screen, this.#screen.querySelector("img"), failure(error));
    }
  }

  /** At the stretch's end it plays on, and at the video's end it plays the stretch again. */
  toggle() {
    if (!this.#media) return this.play();
    if (!this.#media.paused) return this.#media.pause();
    if (this.#time >= this.#video.duration_s - 0.1) return this.play(this.#stretch.start_s, this.#stretch.end_s);
    if (this.#time >= this.#stop - 0.1) this.#stop = Infinity;
    return this.#media.ended ? this.play() : this.#resume();
  }

  skip(seconds) {
    this.play(this.#time + seconds, Infinity);
  }

  /** The frame on screen, as an image file; null before anything has played. */
  async snapshot() {
    if (!this.#media) return null;
    const canvas = h("canvas", { width: this.#media.videoWidth, height: this.#media.videoHeight });
    canvas.getContext("2d").drawImage(this.#media, 0, 0);
    const blob = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.92));
    return new File([blob], `Frame at ${clock(this.#time)}`);
  }

  /** A <video> that stands at this time, and the part that it holds if it is a preview. */
  async #load({ video_id: id, duration_s }, time) {
    if (this.#playback.direct && !needsPreviews.has(id)) {
      const media = this.#media && !this.#part ? this.#media : await loaded(url(`videos/${id}/file`));
      // A file whose timestamps do not start at 0 plays, but not at pgreel's times.
      if (media?.videoWidth && media.seekable.length && media.seekable.start(0) < 0.1
          && Math.abs(media.duration - duration_s) < 0.5) {
        media.currentTime = time + 0.002;
        return [media, null];
      }
      release(media);
      needsPreviews.add(id);
    }
    return this.#preview(time);
  }

  /** It ends with the stretch, since a short one is ready sooner. */
  async #preview(start_s) {
    const length_s = Math.min(Math.max(this.#stop - start_s, 0.04), PREVIEW_S);
    const src = url(`videos/${this.#video.video_id}/preview`, { start_s, length_s });
    await request(src); // Only this way does an error come with its reason.
    const media = await loaded(src);
    if (!media) throw new Error("This browser cannot play H.264 video");
    return [media, [start_s, start_s + length_s]];
  }

  #start(media, part, paused) {
    const { video_id: id, duration_s } = this.#video;
    if (media !== this.#media) release(this.#media);
    [this.#media, this.#part, this.#next] = [media, part, null];
    this.#badge.hidden = !part;
    media.onerror = () => {
      if (media !== this.#media || part) return;
      needsPreviews.add(id);
      this.play();
    };
    const goesOn = () => media === this.#media && part && part[1] < Math.min(duration_s, this.#stop) - 0.05;
    const loadNext = () => (this.#next ??= this.#preview(part[1]).catch(() => null));
    media.ontimeupdate = () => {
      this.#follow(); // A hidden tab gets no animation frames.
      if (goesOn()) loadNext();
    };
    media.onended = async () => {
      if (!goesOn()) return;
      const turn = this.#turn;
      const next = await loadNext();
      if (turn === this.#turn) next ? this.#start(...next) : this.play(part[1]);
    };
    const turn = this.#turn;
    const reveal = () => {
      if (turn !== this.#turn) return;
      fill(this.#screen, media).ariaBusy = null;
      if (!paused) this.#resume();
    };
    if (media.seeking) media.addEventListener("seeked", reveal, { once: true });
    else reveal();
  }

  #resume() {
    this.#media.muted = muted;
    this.#media.play().catch(() => {}); // A browser may ask for a click first, and the button is there for it.
  }

  #follow() {
    const playing = Boolean(this.#media && !this.#media.paused);
    if (playing !== this.element.classList.contains("playing")) {
      this.element.classList.toggle("playing", playing);
      fill(this.#button, icon(playing ? "pause" : "play"));
    }
    if (!this.#media || this.#screen.ariaBusy) return;
    const time = (this.#part?.[0] ?? 0) + this.#media.currentTime;
    if (time !== this.#time) this.#show(time);
    // Stop on the stretch's last frame, not on the first of the next shot.
    if (playing && time >= this.#stop - 0.07) this.#media.pause();
  }

  #show(time) {
    this.#time = time;
    fill(this.#clock, clock(time), h("span.quiet", null, ` / ${clock(this.#video.duration_s)}`));
    this.onTime(time);
  }

  #mute() {
    muted = !muted;
    if (this.#media) this.#media.muted = muted;
    fill(this.#sound, icon(muted ? "muted" : "sound"));
  }

  #clear() {
    this.#turn++;
    this.#screen.ariaBusy = null;
    this.#badge.hidden = true;
    release(this.#media);
    this.#media = this.#next = null;
  }
}

/** A <video> with its first frame ready, or null if the browser cannot play it. */
function loaded(src) {
  return new Promise((resolve) => {
    const media = h("video", { src, preload: "auto", playsinline: true });
    media.addEventListener("loadeddata", () => resolve(media));
    media.addEventListener("error", () => resolve(null));
  });
}

/** Give up a <video>'s connection, of which a browser has few. */
function release(media) {
  media?.removeAttribute("src");
  media?.load();
}

/** Space plays and pauses, and the arrows skip. */
export function playerKey(player, event) {
  const actions = { " ": () => player.toggle(), ArrowLeft: () => player.skip(-5), ArrowRight: () => player.skip(5) };
  const isTaken = event.target.closest(event.key === " " ? "button, input, select" : "input, select");
  if (isTaken || event.altKey || event.ctrlKey || event.metaKey || !actions[event.key]) return;
  event.preventDefault();
  actions[event.key]();
}
