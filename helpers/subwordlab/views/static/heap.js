// A priority queue of arrays, ordered by their first two numbers. It keeps BPE quick on a long chunk.

class Heap {
  items = [];

  get size() {
    return this.items.length;
  }

  /** Swap a child with its parent if it should come first, and say whether it did. */
  rises(child) {
    const [parent, items] = [(child - 1) >> 1, this.items];
    if (!(child > 0 && this.precedes(child, parent))) return false;
    [items[child], items[parent]] = [items[parent], items[child]];
    return true;
  }

  precedes(i, j) {
    return i < this.size && (this.items[i][0] - this.items[j][0] || this.items[i][1] - this.items[j][1]) < 0;
  }

  push(item) {
    for (let i = this.items.push(item) - 1; this.rises(i); ) i = (i - 1) >> 1;
  }

  pop() {
    const [first, last] = [this.items[0], this.items.pop()];
    if (this.size) this.items[0] = last;
    for (let child = 1; ; child = 2 * child + 1) {
      if (this.precedes(child + 1, child)) child++;
      if (!this.rises(child)) return first;
    }
  }
}
