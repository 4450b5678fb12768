import { useCall } from "../api/queries";
import type { FileDiff } from "../api/types";
import { bytes } from "../format/amounts";
import { Problem } from "../parts/Notice";
import { imageType } from "./rows";

/** Where the two sides of a diff can be read. */
export type Sides = { repo: string; from: string | null; to: string };

export function ImagePair({ sides: { repo, from, to }, file }: { sides: Sides; file: FileDiff }) {
  return (
    <div className="image-pair">
      {from && file.change !== "added" && (
        <Picture caption="Before" repo={repo} at={from} path={file.old_path ?? file.path} />
      )}
      {file.change !== "deleted" && <Picture caption="After" repo={repo} at={to} path={file.path} />}
    </div>
  );
}

function Picture({ caption, ...file }: { caption: string; repo: string; at: string; path: string }) {
  const { data, error } = useCall("file", file, { gcTime: 0 });
  return (
    <figure>
      <figcaption className="small muted">
        {caption} {data && `· ${bytes((data.base64.length * 3) / 4)}`}
      </figcaption>
      <Problem error={error} />
      {data && <img src={`data:${imageType(file.path)};base64,${data.base64}`} alt={`${caption}: ${file.path}`} />}
    </figure>
  );
}
