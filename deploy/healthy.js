// The worker container's health check. Unlike `improve up`, it starts nothing.
import { isServing, readState } from '../dist/src/system/server/state.js';
import { Home } from '../dist/src/system/store/home.js';

const state = readState(new Home(process.env));
process.exit(state && isServing(state) ? 0 : 1);
