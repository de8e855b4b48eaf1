defaults: &all
  <<: *all
