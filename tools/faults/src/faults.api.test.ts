import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { bundleOf, ROOT } from '@quintet/test-kit';
import { build } from 'rolldown';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import config from '../../../rolldown.config.ts';
import { batchesOf, plan, shuffled } from './plan.ts';
import { seedText } from './run.ts';
import { loadSubjects, Stage, startPlane } from './stage.ts';
import { FAULTS, Trial } from './trial.ts';

const SEED = Number(process.env['SEED'] || 1);
const LONG = { timeout: 300_000 };
const PLANTED = 'orderer-operator';

const [plane, subjects] = await Promise.all([startPlane(), loadSubjects([])]);
afterAll(() => plane.stop());

const failuresOf = (results) =>
  results.flatMap(({ seed, problems }) =>
    problems.map((problem) => `make faults REPLAY=${seedText(seed)}: ${problem}`),
  );

async function expectSliceToPass(trial) {
  await trial.calibrate(shuffled(Object.keys(trial.stage.subject.scenarios), SEED).slice(0, 1));
  const quick = (await plan(trial, SEED)).filter(({ fault }) => !FAULTS[fault].lastsMs && fault !== 'kill');
  const kills = (await plan(trial, SEED)).filter(({ fault }) => fault === 'kill');
  const [other] = shuffled(batchesOf(quick), SEED);
  for (const seeds of [shuffled(kills, SEED), other]) {
    const results = await trial.play(seeds.slice(0, 2));
    expect(failuresOf(results)).toEqual([]);
    expect(results.length).toBeGreaterThan(0);
  }
}

test.for([...subjects].filter(([operator]) => operator !== PLANTED))(
  '%s ends as in a calm run',
  LONG,
  async ([operator, prepare]) => {
    const stage = await Stage.open(operator, prepare, plane);
    onTestFinished(() => stage.close());
    await expectSliceToPass(new Trial(stage));
  },
);

/** Requires these runs to be struck and to pass, on a control plane of their own: a chart is installed once on each. */
async function expectToSurvive({ points, ...seed }) {
  const own = await startPlane();
  onTestFinished(() => own.stop());
  const trial = new Trial(await Stage.open(seed.operator, subjects.get(seed.operator), own));
  onTestFinished(() => trial.stage.close());
  await trial.calibrate([seed.scenario]);
  const results = await trial.play(points.map((point) => ({ ...seed, point })));
  expect(failuresOf(results)).toEqual([]);
  expect(results.map(({ struck }) => struck)).toEqual(points.map(() => true));
}

test("layer-applier takes no user's release on the word of an old commit", LONG, () =>
  expectToSurvive({
    operator: 'layer-applier',
    scenario: 'successor',
    fault: 'delay',
    points: ['gitrepositories'],
  }),
);

test(
  "zookeeper-operator turns away a deposed leader's scale-down once the user has taken it back",
  LONG,
  () =>
    expectToSurvive({
      operator: 'zookeeper-operator',
      scenario: 'waver',
      fault: 'freeze',
      points: ['3', '4', '5', '6', '7'],
    }),
);

describe('orderer-operator', () => {
  let trial;
  afterAll(() => trial?.stage.close());
  const opened = async () => (trial ??= new Trial(await Stage.open(PLANTED, subjects.get(PLANTED), plane)));

  /** Calibrates on a bundle with one line changed, which shows that a calm run does not notice. */
  async function plant(scenario, file, right, wrong) {
    const id = path.join(ROOT, 'packages', file);
    const source = await readFile(id, 'utf8');
    expect(source).toContain(right);
    const program = path.join(plane.dir, `${scenario}.mjs`);
    await build({
      ...config,
      cwd: path.join(ROOT, 'packages', PLANTED),
      output: { file: program, codeSplitting: false },
      plugins: [{ name: 'plant', load: (each) => (each === id ? source.replace(right, wrong) : undefined) }],
    });
    await (await opened()).use(program);
    onTestFinished(() => trial.use(bundleOf(PLANTED)));
    await trial.calibrate([scenario]);
    return (fault, points) =>
      trial.play(points.map((point) => ({ operator: PLANTED, scenario, fault, point })));
  }

  test('ends as in a calm run', LONG, async () => expectSliceToPass(await opened()));

  test('is caught with its uid precondition dropped', LONG, async () => {
    const play = await plant('successor', 'shared-k8s/src/client/client.ts', ' : { uid },', ' : {},');
    expect(failuresOf(await play('delay', ['ingresses']))).toContainEqual(
      expect.stringContaining("a user's own object is never deleted"),
    );
  });

  test('is caught clearing its journal before the flag of the action', LONG, async () => {
    const right = '  if (action) {\n';
    const play = await plant(
      'rekey',
      `${PLANTED}/src/reconciler/identities.ts`,
      right,
      `  await writeNote(vault, use, {});\n${right}`,
    );
    expect(failuresOf(await play('kill', ['4', '5', '6']))).toContainEqual(
      expect.stringContaining('one action makes one key'),
    );
  });
});
