import { parse, View } from 'vega';
import { compile } from 'vega-lite';
import type { Result, Side } from '../measure.ts';
import { plain } from './summary.ts';
import { rowsWith } from './tables.ts';

const SIZE = 100;
const COLOURS: Record<Side, string> = { original: '#d08c3c', quintet: '#2a6fb0', floor: '#a8adb3' };

/** The time to converge, as an SVG bar chart. */
export function chartOf(results: Result[]): Promise<string> {
  const sides = Object.keys(COLOURS) as Side[];
  const values = rowsWith(results, 'converge')
    .filter(({ size }) => size === SIZE)
    .flatMap(({ operator, of }) =>
      sides.map((side) => {
        const time = of('converge', side);
        return {
          operator,
          side,
          seconds: time?.median ?? 0,
          label: time ? `${plain(time)} s` : 'not measured',
        };
      }),
    );
  const { spec } = compile({
    title: `Time to converge ${SIZE} new resources`,
    width: 520,
    height: { step: 16 },
    data: { values },
    encoding: {
      y: { field: 'operator', title: null },
      yOffset: { field: 'side', sort: sides },
      x: { field: 'seconds', type: 'quantitative' },
    },
    layer: [
      {
        mark: 'bar',
        encoding: {
          color: { field: 'side', title: null, scale: { domain: sides, range: Object.values(COLOURS) } },
        },
      },
      { mark: { type: 'text', align: 'left', dx: 4 }, encoding: { text: { field: 'label' } } },
    ],
    config: { legend: { orient: 'bottom' }, axis: { labelFontSize: 12, labelLimit: 400 } },
  });
  return new View(parse(spec), { renderer: 'none' }).toSVG();
}
