import { ListFilter, X } from "lucide-react";
import { useState } from "react";
import { useCall } from "../api/queries";
import { dayAndClock } from "../format/time";
import { Button, Choice, Form, TextBox } from "../parts/controls";
import type { Filters } from "./selection";

type Props = {
  repo: string;
  search: string;
  filters: Filters;
  onSearch: (text: string) => void;
  onFilter: (filters: Filters) => void;
};

/** No client has this name, and the empty name means the person. */
const ANY = " ";

const RECENT_SESSIONS = 100;

export function FilterBar({ repo, search, filters, onSearch, onFilter }: Props) {
  const [open, setOpen] = useState(false);
  const [path, setPath] = useState("");
  const enabled = open || filters.session !== undefined;
  const sessions = useCall("sessions", { repo, limit: RECENT_SESSIONS }, { enabled }).data?.sessions ?? [];
  const clients = useCall("clients", {}).data?.clients ?? [];
  const authors = new Set([...clients.map((client) => client.name), ...sessions.map((session) => session.client)]);

  const set = (key: keyof Filters, value: string) => onFilter({ ...filters, [key]: value === ANY ? undefined : value });
  const chips: [keyof Filters, string | undefined][] = [
    ["path", filters.path],
    ["author", filters.author === "" ? "You" : filters.author],
    ["session", filters.session && (sessions.find(({ id }) => id === filters.session)?.goal || "One session")],
    ["until", filters.until && `Before ${dayAndClock(filters.until)}`],
  ];
  return (
    <>
      <div className="row">
        <TextBox
          className="grow search"
          type="search"
          label="Search messages, files and code that once existed"
          placeholder="Search messages, files and past code"
          value={search}
          onChange={onSearch}
          onKeyDown={(event) => event.key === "Escape" && onSearch("")}
        />
        <Button
          className="filter-toggle"
          aria-label="Filters"
          title="Filters"
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        >
          <ListFilter />
        </Button>
      </div>
      {open && (
        <Form className="filters" onSubmit={() => set("path", path.trim() || ANY)}>
          <TextBox label="File or folder, then Enter" value={path} onChange={setPath} />
          <Choice
            label="Author"
            value={filters.author ?? ANY}
            options={[[ANY, "Anyone"], ["", "You"], ...[...authors].map((name) => [name, name] as const)]}
            onChange={(author) => set("author", author)}
          />
          <Choice
            label="Session"
            value={filters.session ?? ANY}
            options={[[ANY, "Any session"], ...sessions.map(({ id, goal }) => [id, goal.slice(0, 80)] as const)]}
            onChange={(session) => set("session", session)}
          />
        </Form>
      )}
      <div className="row wrap chips">
        {chips.map(
          ([key, text]) =>
            text && (
              <Button key={key} aria-label={`Remove the filter ${text}`} onClick={() => set(key, ANY)}>
                <span className="clip">{text}</span> <X />
              </Button>
            ),
        )}
      </div>
    </>
  );
}
