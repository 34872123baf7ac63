// Plays a stretch of a video: from its file if the browser can, otherwise from previews that the server encodes.

import { get, pictureUrl, request, url } from "./api.js";
import { failure, fill, h, icon, iconButton } from "./dom.js";
import { isForControl } from "./input.js";
import { Canvas } from "./picture.js";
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
  #canvas = null;
  #stage = h("div.stage");
  #screen = h("div.screen", { onclick: () => this.toggle() }, this.#stage);
  #clock = h("span.clock");
  #frame = h("span.frame-number.quiet");
  #button = iconButton("play", "Play or pause (Space)", () => this.toggle());
  #sound = iconButton("sound", "Sound on or off", () => this.#mute());
  #badge = h("span.badge", { hidden: true, title: "This browser cannot play the file, so pgreel converts it" }, "preview");

  /**
   * `listener` has onTime(seconds), which follows the playing, onBox(box) for a box that was drawn on the picture, and
   * perhaps boxAt(seconds), the box to show. The player stops for good when `signal` aborts.
   */
  constructor(signal, listener, ...controls) {
    this.listener = listener;
    this.element = h("div.player", null, this.#screen,
      h("div.transport", null, this.#button,
        iconButton("replay", "Play again (R)", () => this.replay()),
        iconButton("back", "One frame back (,)", () => this.step(-1)),
        iconButton("forward", "One frame on (.)", () => this.step(1)),
        this.#clock, this.#frame, this.#badge, h("div.controls", null, controls), this.#sound,
        iconButton("expand", "Full screen", () => this.#screen.requestFullscreen())));
    const tick = () => {
      if (signal.aborted) return this.#clear();
      this.#follow();
      requestAnimationFrame(tick);
    };
    tick();
  }

  get time() {
    return this.#time;
  }

  /** Play a shot or a moment, or stand at its start. Its keyframe shows until the video is there. */
  open(video, stretch, paused) {
    this.#clear();
    [this.#video, this.#stretch, this.#playback] = [video, stretch, null];
    this.#canvas = new Canvas([0, 0, video.width, video.height], null, (box) => {
      this.#canvas.draft(null);
      this.listener.onBox(box);
    });
    this.#canvas.element.addEventListener("drawing", () => this.pause());
    fill(this.#stage, stretch.keyframe_id && h("img", { src: pictureUrl(stretch), alt: "" }));
    fill(this.#screen, this.#stage, this.#canvas.element);
    this.#showSound();
    this.replay(paused);
  }

  /** From now on, this is the stretch that plays again. */
  moveOn(stretch) {
    this.#stretch = stretch;
  }

  replay(paused = false) {
    this.play(this.#stretch.start_s, this.#stretch.end_s, paused);
  }

  pause() {
    this.#media?.pause();
  }

  step(frames) {
    this.play((this.#frameNumber + frames) / this.#video.frame_rate, Infinity, true);
  }

  get #frameNumber() {
    return Math.floor(this.#time * this.#video.frame_rate + 0.2);
  }

  async play(start_s = this.#time, end_s = this.#stop, paused = false) {
    const turn = ++this.#turn;
    const { video_id: id, duration_s, frame_rate } = this.#video;
    this.#stop = end_s;
    this.#media?.pause();
    this.#show(Math.max(0, Math.min(start_s, duration_s - 1 / frame_rate)));
    this.#screen.ariaBusy = "true";
    try {
      const playback = this.#playback ?? (await get(`videos/${id}/playback`));
      if (turn !== this.#turn) return;
      this.#playback = playback;
      const [media, part] = await this.#load(this.#video, this.#time, paused && end_s === Infinity);
      if (turn === this.#turn) this.#start(media, part, paused);
      else if (media !== this.#media) release(media);
    } catch (error) {
      if (turn !== this.#turn) return;
      this.#clear();
      fill(this.#stage, this.#stage.querySelector("img"), failure(error));
    }
  }

  /** At the stretch's end it plays on, and at the video's end it plays the stretch again. */
  toggle() {
    if (!this.#media) return this.play();
    if (!this.#media.paused) return this.#media.pause();
    if (this.#time >= this.#video.duration_s - 0.1) return this.replay();
    if (this.#time >= this.#stop - 0.1) this.#stop = Infinity;
    return this.#media.ended ? this.play() : this.#resume();
  }

  skip(seconds) {
    this.play(this.#time + seconds, Infinity);
  }

  /** The frame on screen as an image file, and a box of the video in that file's pixels. Null before anything has played. */
  async snapshot(box) {
    if (!this.#media) return null;
    const canvas = h("canvas", { width: this.#media.videoWidth, height: this.#media.videoHeight });
    canvas.getContext("2d").drawImage(this.#media, 0, 0);
    const blob = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.92));
    const scales = [canvas.width / this.#video.width, canvas.height / this.#video.height];
    return { file: new File([blob], `Frame at ${clock(this.#time)}`), box: box?.map((side, index) => Math.round(side * scales[index % 2])) };
  }

  /** A <video> that stands at this time, and the part that it holds if it is a preview. */
  async #load({ video_id: id, duration_s }, time, isStep) {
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
    if (!isStep) return this.#preview(time);
    // A step stays in the preview if it can. A new one starts a second early, so that further steps back do too.
    const isInside = this.#media && this.#part && time >= this.#part[0] - 0.001 && time < this.#part[1] - 0.01;
    const [media, part] = isInside ? [this.#media, this.#part] : await this.#preview(Math.max(0, time - 1));
    media.currentTime = Math.max(0, time - part[0]) + 0.002;
    return [media, part];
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
      if (media.parentNode !== this.#stage) fill(this.#stage, media);
      this.#screen.ariaBusy = null;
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
    this.#frame.textContent = `frame ${this.#frameNumber}`;
    this.#canvas.show(this.listener.boxAt?.(time));
    this.listener.onTime(time);
  }

  #mute() {
    muted = !muted;
    if (this.#media) this.#media.muted = muted;
    this.#showSound();
  }

  #showSound() {
    this.#sound.disabled = !this.#video.has_sound;
    this.#sound.title = this.#video.has_sound ? "Sound on or off" : "This video has no sound";
    fill(this.#sound, icon(muted || !this.#video.has_sound ? "muted" : "sound"));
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

export function playerKey(player, event) {
  const action = {
    " ": () => player.toggle(),
    ArrowLeft: () => player.skip(-5),
    ArrowRight: () => player.skip(5),
    ",": () => player.step(-1),
    ".": () => player.step(1),
    r: () => player.replay(),
  }[event.key];
  // Enter starts a moment, a keyframe or a line, so Space can pause it.
  const isTaken = isForControl(event) && !event.target.closest(".moment, .card, .line");
  if (!action || isTaken || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action();
}
