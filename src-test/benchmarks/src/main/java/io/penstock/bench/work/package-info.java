/** The measured work: both sides of each workload, for Penstock, Aeron and RSocket. */
@NullMarked
package io.penstock.bench.work;

import org.jspecify.annotations.NullMarked;
