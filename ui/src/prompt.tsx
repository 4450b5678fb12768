import "./theme.css";
import { Prompt } from "./approvals/Prompt";
import { mount } from "./mount";

mount(<Prompt />);
