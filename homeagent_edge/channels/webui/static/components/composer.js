import {
  Button,
  html,
  Icon,
  singleTap,
  t,
  toast,
  useDraft,
  useRef,
  useState,
  useStore,
} from "../kit/index.js";
import { maySayPin, prepare, say, stop } from "../lib/chat.js";
import { shrink } from "../lib/photos.js";
import { cancel } from "../lib/talk.js";
import { Listening, Microphone, TalkProblem } from "./microphone.js";

const MAX_CHARACTERS = 8000;
const MAX_PHOTOS = 4;

function Photos({ photos, onRemove }) {
  const photo = (source, index) => html`<li>
    <img src=${source} alt=${t("Photo {n}", { n: index + 1 })} />
    <${Button} icon="close" label=${t("Remove photo {n}", { n: index + 1 })}
      onClick=${singleTap(() => onRemove(index))} />
  </li>`;
  return photos.length > 0 && html`<ul class="photos attached">${photos.map(photo)}</ul>`;
}

export function Composer({ busy, onSent }) {
  const talk = useStore((state) => state.talk);
  const [text, setText] = useDraft("chat", "", maySayPin);
  const typed = Boolean(text.trim());
  const [photos, setPhotos] = useState([]);
  const [box, picker] = [useRef(), useRef()];
  const open = talk === "opening" || talk === "listening";
  const submit = (event) => {
    event.preventDefault();
    if (!box.current.value.trim() && !photos.length) return;
    say(box.current.value.trim(), photos);
    box.current.value = "";
    setText("");
    setPhotos([]);
    onSent();
  };
  const attach = async (files) => {
    const room = MAX_PHOTOS - photos.length;
    if (files.length > room) toast(t("A message can have {n} photos.", { n: MAX_PHOTOS }));
    for (const file of files.slice(0, room)) {
      const photo = await shrink(file).catch((error) => toast(error.message));
      if (photo) setPhotos((others) => [...others, photo].slice(0, MAX_PHOTOS));
    }
    picker.current.value = "";
  };
  const onKeyDown = (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) submit(event);
  };
  return html`
    <${Photos} photos=${photos}
      onRemove=${(gone) => setPhotos(photos.filter((_, index) => index !== gone))} />
    <form class="composer" onSubmit=${submit}>
      <input ref=${picker} type="file" accept="image/*" multiple hidden
        onChange=${({ target }) => attach([...target.files])} />
      ${
        open
          ? html`<${Listening} talk=${talk} />`
          : html`<${Button} kind="plain" icon="photo" label=${t("Add a photo")}
            onClick=${() => picker.current.click()} />`
      }
      <textarea
        ref=${box}
        hidden=${open}
        rows="1"
        dir="auto"
        aria-label=${t("Message")}
        placeholder=${t("Ask or tell your home")}
        enterkeyhint="send"
        maxlength=${MAX_CHARACTERS}
        value=${text}
        onInput=${({ target }) => setText(target.value)}
        onFocus=${prepare}
        onKeyDown=${onKeyDown}
        onPaste=${({ clipboardData }) => attach([...clipboardData.files])}
      />
      ${
        (busy || talk === "speaking") &&
        html`<${Button} icon="stop" label=${t("Stop")} onClick=${() => {
          cancel();
          return busy && stop();
        }} />`
      }
      ${
        typed || photos.length
          ? html`<button class="round primary" aria-label=${t("Send")}
            onMouseDown=${(event) => event.preventDefault()}>
            <${Icon} name="send" />
          </button>`
          : html`<${Microphone} />`
      }
    </form>
    <${TalkProblem} />
  `;
}
