// The layout of the map's tiles. Pure: the same input is always drawn the same way.

/**
 * Cut a box into near-square tiles whose areas follow `weights`, which fall from first to last.
 * This is the squarified treemap of Bruls, Huizing and van Wijk.
 */
export function treemap(weights, box) {
  let { x, y, width, height } = box;
  const scale = (width * height) / sum(weights);
  const [areas, tiles] = [weights.map((weight) => weight * scale), []];
  while (areas.length) {
    const side = Math.min(width, height);
    const row = [areas.shift()];
    while (areas.length && worst([...row, areas[0]], side) <= worst(row, side))
      row.push(areas.shift());
    const [depth, isColumn] = [sum(row) / side, width >= height];
    let along = 0;
    for (const length of row.map((area) => area / depth)) {
      tiles.push(
        isColumn
          ? { x, y: y + along, width: depth, height: length }
          : { x: x + along, y, width: length, height: depth },
      );
      along += length;
    }
    if (isColumn) [x, width] = [x + depth, width - depth];
    else [y, height] = [y + depth, height - depth];
  }
  return tiles;
}

function worst(row, side) {
  const square = (sum(row) / side) ** 2;
  return Math.max(row[0] / square, square / row.at(-1));
}

export const sum = (values) => values.reduce((total, value) => total + value, 0);
