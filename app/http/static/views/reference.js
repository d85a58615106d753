// The HTTP API, drawn from its OpenAPI description, with a form to try each route.

import { Problem, query, send } from "../api.js";
import { h } from "../dom.js";
import { heading, load } from "../parts/states.js";

const MOST_SHOWN = 50_000;

export async function referenceView({ signal }) {
  const reply = await send("GET", "openapi.json", undefined, signal);
  if (!reply.ok) throw new Problem(`The API's description could not be read: status ${reply.status}.`);
  const { paths, components } = await reply.json();
  const groups = new Map();
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, route] of Object.entries(methods)) {
      const [tag] = route.tags;
      groups.set(tag, [
        ...(groups.get(tag) ?? []),
        operation(method.toUpperCase(), path, route, components.schemas, signal),
      ]);
    }
  }
  return h(
    "div.stack",
    heading("HTTP API", [
      "All that this page does, a program can do. The description is at ",
      h("a", { href: "openapi.json" }, "openapi.json"),
      ".",
    ]),
    [...groups].map(([tag, routes]) => h("section.card", h("h2", tag), routes)),
  );
}

const prose = (text = "") => text.split("`").map((piece, at) => (at % 2 ? h("code", piece) : piece));

const nameOf = (schema) => schema.$ref?.split("/").pop();

function typeName(schema) {
  if (schema.anyOf) return schema.anyOf.map(typeName).join(" | ");
  if (schema.enum) return schema.enum.join(" | ");
  return schema.items ? `${typeName(schema.items)}[]` : (nameOf(schema) ?? schema.type ?? "any");
}

/** The named shape inside a list or an optional value. */
const shapeOf = (schema, shapes) =>
  shapes[nameOf(schema)] ??
  [schema.items, ...(schema.anyOf ?? [])].map((inner) => inner && shapeOf(inner, shapes)).find(Boolean);

function shape(label, schema, shapes, required) {
  const inner = shapeOf(schema, shapes);
  const line = [
    h("code", label),
    h("span.facts", ` ${typeName(schema)}${required ? ", required" : ""} `),
    prose(schema.description),
  ];
  if (!inner?.properties) return h("div.shape", line);
  const fields = Object.entries(inner.properties).map(([name, field]) =>
    shape(name, field, shapes, inner.required?.includes(name)),
  );
  return h("details.shape", h("summary", line), fields);
}

function operation(method, path, route, shapes, signal) {
  const parameters = route.parameters ?? [];
  const request = route.requestBody?.content["application/json"]?.schema;
  const [status, success] = Object.entries(route.responses)[0];
  const replied = success.content?.["application/json"]?.schema;
  const inputs = parameters.map(({ name, required, schema, description }) =>
    h("input", { name, required, placeholder: schema.default ?? description?.replaceAll("`", "") }),
  );
  const example = (request && shapeOf(request, shapes).examples?.[0]) ?? {};
  const body =
    request &&
    h("textarea", { rows: 5, spellcheck: "false" }, JSON.stringify(example, null, 2));
  const output = h("div.stack", { "aria-live": "polite" });

  async function attempt() {
    const given = (where) =>
      Object.fromEntries(parameters.flatMap((one, at) => (one.in === where ? [[one.name, inputs[at].value]] : [])));
    const address = path.slice(1).replace(/{(\w+)}/g, (_, name) => encodeURIComponent(given("path")[name]));
    const reply = await send(method, address + query(given("query")), body?.value, signal);
    const text = await reply.text();
    const shown =
      text && reply.headers.get("content-type") === "application/json"
        ? JSON.stringify(JSON.parse(text), null, 2)
        : text;
    const cut = shown.length > MOST_SHOWN ? "\n…" : "";
    return [
      h("p.facts", `Status ${reply.status}`),
      shown && h("pre", { tabindex: 0 }, shown.slice(0, MOST_SHOWN), cut),
    ];
  }
  const onsubmit = (event) => {
    event.preventDefault();
    load(output, signal, attempt);
  };
  const fields = inputs.map((input) =>
    h("label.field.grow", input.name + (input.required ? " (required)" : ""), input),
  );
  return h(
    "details.route",
    h(
      "summary",
      h("span.tag", method),
      h("code", path),
      h("span.facts.wide", prose(route.description.split(". ")[0].replace(/\.$/, ""))),
    ),
    h(
      "div.stack",
      h("p", prose(route.description)),
      request && shape("request", request, shapes),
      replied ? shape(`reply ${status}`, replied, shapes) : success.content && h("p", prose(success.description)),
      h("form.controls", { onsubmit }, fields, body && h("label.field.grow", "Body", body), h("button", "Send")),
      output,
    ),
  );
}
