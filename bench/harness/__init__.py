"""What every part stands on. A part is given a `lab.Lab`, and needs little else."""
