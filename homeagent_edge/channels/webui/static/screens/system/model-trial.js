// What first run and System share about adding a language model.
import { api, duration, html, Notice, plainly, t } from "../../kit/index.js";

const TEST_MS = 330_000; // a model on a slow computer may take as long as the hub allows

export const HOSTED = {
  Anthropic: "https://api.anthropic.com/v1",
  DeepSeek: "https://api.deepseek.com/v1",
  Gemini: "https://generativelanguage.googleapis.com/v1beta/openai",
  Groq: "https://api.groq.com/openai/v1",
  OpenAI: "https://api.openai.com/v1",
  OpenRouter: "https://openrouter.ai/api/v1",
};

/** Resolves to what `Trial` shows, also where the hub refuses. */
export const tryModel = (path, source) =>
  api("POST", `${path}/test`, source, TEST_MS).catch(({ message }) => ({
    ok: false,
    error: message,
  }));

export function Trial({ ok, tools, model, seconds, error }) {
  if (!ok) return html`<${Notice} tone="failed">${plainly(error)}<//>`;
  if (!tools)
    return html`<${Notice}>
      ${t(
        "{model} answered, but used no tool, so it may not be able to switch anything. Try another model.",
        { model },
      )}<//>`;
  return html`<${Notice} tone="done">
    ${t("It works: {model} answered in {time}.", { model, time: duration(seconds) })}<//>`;
}
