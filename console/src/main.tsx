import { render } from "preact";
import { App } from "./shell/app.tsx";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/prose.css";
import "./styles/chat.css";
import "./styles/bill.css";
import "./styles/pages.css";

render(<App />, document.getElementById("root")!);
