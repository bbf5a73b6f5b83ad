// Restart windows, and the restarts that users ask for.
import { DAY, HOUR, MINUTE, SECOND } from '../objects.ts';
import { choose } from '../platform/random.ts';
import { nextOpening, windowFrom } from '../windows.ts';
import { hasPods, inWords, type GeneralSteps } from './step.ts';

const ZONES = ['UTC', 'Europe/Berlin', 'America/Los_Angeles', 'Asia/Kathmandu', 'Australia/Lord_Howe'];
/** A window that never opens, or how long until one does. Two of these are open, and one of those about to close. */
const OPENINGS = [3 * DAY, 'manual', 2 * MINUTE, 21 * HOUR, 2 * MINUTE - 2 * HOUR, -HOUR, 'at weekends'];

export const WINDOW_STEPS: GeneralSteps = {
  setWindow: {
    needs: hasPods,
    weight: 5,
    take(simulation, member, variant) {
      const { user, clock } = simulation;
      const opening = choose(OPENINGS, variant) ?? 0;
      const window =
        typeof opening === 'string' ? opening : windowFrom(clock.now() + opening, choose(ZONES, variant) ?? '');
      const [members, who] = variant % 3 === 0 ? [user.members, 'every resource'] : [[member], member.name];
      const set = (value: string | undefined) => (): void => {
        for (const one of members) {
          one.window = value;
          user.sync(one);
        }
      };
      const lasting = { id: `window ${who}`, ending: `Remove the restart window of ${who}`, undo: set(undefined) };
      simulation.toggle(lasting, `Give ${who} the restart window "${window}"`, set(window));
    },
  },

  awaitWindow: {
    needs: hasPods,
    weight: 2,
    async take(simulation) {
      const { user, clock, network } = simulation;
      const waits = user.living.map(({ window }) => nextOpening(window, clock.now()) - clock.now());
      const wait = Math.min(...waits.filter((one) => one > 0));
      if (wait === Infinity) return;
      simulation.tell(`${inWords(wait)} pass, until a restart window is open`);
      user.mayRenew();
      clock.jump(wait);
      simulation.disturb(0);
      await clock.pass(10 * SECOND);
      network.endWatches();
      await clock.pass(4 * MINUTE);
    },
  },

  requestRestart: {
    needs: hasPods,
    take(simulation, member) {
      simulation.tell(`Ask for a restart of ${member.name}`);
      simulation.user.mayRestart(member);
      simulation.user.annotate(member, 'restart', String(simulation.clock.now()));
    },
  },
};
