/** A shuffle manager for Apache Spark that fetches blocks by one-sided get. */
@NullMarked
package io.penstock.spark;

import org.jspecify.annotations.NullMarked;
