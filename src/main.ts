#!/usr/bin/env node
import { main } from "./cli/program.ts";

void main();
