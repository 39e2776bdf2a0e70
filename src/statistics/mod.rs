//! Estimators and their intervals.
